variable "team" {
  type = string
}

variable "cluster" {
  type = string
}

variable "site" {
  type = string
}

variable "networks" {
  description = "Each is a /24 of the site, with its nodes and the host number of its gateway."
  type = map(object({
    nodes    = set(string)
    gateway  = optional(number, 1)
    retiring = optional(bool, false)
  }))
  default = { a = { nodes = ["cp-1", "worker-1"] } }
}

provider "ipam" {
  owner  = "${var.team}-${var.cluster}"
  retain = "30d" # a cluster that is built again gets the same networks
}

resource "ipam_prefix" "network" {
  for_each = var.networks

  name          = each.key
  pool          = "site-${var.site}"
  prefix_length = 24
}

resource "ipam_pool" "network" {
  for_each = var.networks

  name   = "${var.cluster}-${each.key}"
  parent = ipam_prefix.network[each.key].id
  labels = { cluster = var.cluster }
  frozen = each.value.retiring
  subnets = [{
    cidr    = ipam_prefix.network[each.key].cidr
    gateway = cidrhost(ipam_prefix.network[each.key].cidr, each.value.gateway)
  }]
}

resource "ipam_node_group" "nodes" {
  for_each = var.networks

  name  = each.key
  pool  = ipam_pool.network[each.key].name
  nodes = each.value.nodes
}

output "addresses" {
  value = merge(values(ipam_node_group.nodes)[*].addresses...)
}

output "gateways" {
  value = merge(values(ipam_node_group.nodes)[*].gateways...)
}
