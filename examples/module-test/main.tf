variable "cluster" {
  type = string
}

variable "nodes" {
  type = set(string)
}

resource "ipam_vip" "api" {
  owner = var.cluster
  name  = "api"
}

resource "ipam_node_group" "nodes" {
  owner = var.cluster
  name  = "nodes"
  nodes = var.nodes
}

output "hosts" {
  description = "Lines for /etc/hosts."
  value = concat(
    ["${ipam_vip.api.address} api.${var.cluster}"],
    [for node in var.nodes : "${ipam_node_group.nodes.addresses[node]} ${node}.${var.cluster}"],
  )
}
