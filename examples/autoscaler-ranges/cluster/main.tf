provider "ipam" {
  owner = var.cluster
}

resource "ipam_prefix" "cluster" {
  name          = "cluster"
  namespace     = "hetzner"
  prefix_length = var.prefix_length
}

locals {
  node_cidr    = cidrsubnet(ipam_prefix.cluster.cidr, 3, 2)
  service_cidr = cidrsubnet(ipam_prefix.cluster.cidr, 3, 3)
  pod_cidr     = cidrsubnet(ipam_prefix.cluster.cidr, 1, 1)
}

# The blocks that the module accepts as a node pool's subnet: the lower half
# of the node range, less those of the control plane and the load balancer.
resource "ipam_pool" "subnets" {
  name    = "${var.cluster}-subnets"
  parent  = ipam_prefix.cluster.id
  roles   = ["prefix"]
  ranges  = [cidrsubnet(local.node_cidr, 1, 0)]
  exclude = [cidrsubnet(local.node_cidr, 5, 0)]
}

resource "ipam_prefix" "node_pool" {
  for_each = { for name, node_pool in var.node_pools : name => node_pool if node_pool.own_subnet }

  name          = "autoscaler-${each.key}"
  pool          = ipam_pool.subnets.name
  prefix_length = var.prefix_length + 9 # the only size that the module accepts

  lifecycle {
    replace_triggered_by = [ipam_prefix.cluster.id]
  }
}
