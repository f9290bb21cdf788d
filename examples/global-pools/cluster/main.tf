provider "ipam" {
  owner     = var.cluster
  namespace = var.namespace
}

resource "ipam_vip" "api" {
  name = "api"

  lifecycle {
    create_before_destroy = true
  }
}

resource "ipam_node_group" "node_pool" {
  for_each = var.node_pools

  name   = each.key
  nodes  = [for i in range(each.value) : "${each.key}-${i + 1}"]
  labels = { role = each.key }

  lifecycle {
    create_before_destroy = true
  }
}

locals {
  # What each machine needs, by host name.
  nodes = merge([
    for group in ipam_node_group.node_pool : {
      for name in group.nodes : name => {
        address       = group.addresses[name]
        address_cidr  = group.address_cidrs[name]
        prefix_length = group.prefix_lengths[name]
        gateway       = group.gateways[name]
        dns_servers   = group.dns_servers
      }
    }
  ]...)
}
