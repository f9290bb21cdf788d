provider "ipam" {
  owner     = var.cluster
  namespace = var.namespace
}

locals {
  # Keyed by name, so that resizing one node pool leaves every other node alone.
  nodes = merge([
    for node_pool, size in var.node_pools : { for i in range(size) : "${node_pool}-${i + 1}" => node_pool }
  ]...)
}

resource "ipam_vip" "api" {
  name = "api"

  lifecycle {
    create_before_destroy = true
  }
}

resource "ipam_node_ip" "node" {
  for_each = local.nodes

  name   = each.key
  labels = { role = each.value }

  lifecycle {
    create_before_destroy = true
  }
}
