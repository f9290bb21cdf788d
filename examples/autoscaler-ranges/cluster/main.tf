provider "ipam" {
  owner = var.cluster
}

resource "ipam_prefix" "cluster" {
  name          = "cluster"
  prefix_length = 19
}

locals {
  node_cidr    = cidrsubnet(ipam_prefix.cluster.cidr, 3, 2) # a /22
  service_cidr = cidrsubnet(ipam_prefix.cluster.cidr, 3, 3) # a /22
  pod_cidr     = cidrsubnet(ipam_prefix.cluster.cidr, 1, 1) # a /20
}

# What is claimed from this pool cannot lie outside the node range.
resource "ipam_pool" "nodes" {
  name   = "${var.cluster}-nodes"
  parent = ipam_prefix.cluster.id
  roles  = ["prefix"]
  ranges = [local.node_cidr]

  # terraform-hcloud-kubernetes makes subnets of its own here.
  exclude = [
    cidrsubnet(local.node_cidr, 5, 0), # control plane and load balancer
    cidrsubnet(local.node_cidr, 1, 1), # workers
  ]
}

resource "ipam_prefix" "default" {
  name          = "autoscaler"
  pool          = ipam_pool.nodes.name
  prefix_length = 28

  lifecycle {
    replace_triggered_by = [ipam_prefix.cluster.id]
  }
}

resource "ipam_prefix" "node_pool" {
  for_each = { for name, node_pool in var.node_pools : name => node_pool if node_pool.prefix_length != null }

  name          = "autoscaler-${each.key}"
  pool          = ipam_pool.nodes.name
  prefix_length = each.value.prefix_length

  lifecycle {
    replace_triggered_by = [ipam_prefix.cluster.id]
  }
}
