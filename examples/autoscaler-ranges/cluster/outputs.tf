output "prefix" {
  value = ipam_prefix.cluster.cidr
}

output "module_inputs" {
  description = "Arguments of the hcloud-k8s/kubernetes/hcloud module."
  value       = local.module_inputs
}

locals {
  module_inputs = {
    network_node_ipv4_cidr     = local.node_cidr
    network_service_ipv4_cidr  = local.service_cidr
    network_pod_ipv4_cidr      = local.pod_cidr
    cluster_autoscaler_enabled = true
    cluster_autoscaler_nodepools = [
      for name, node_pool in var.node_pools : {
        name     = name
        type     = node_pool.type
        location = node_pool.location
        max      = node_pool.max
        # The module's first plan must know that this is not null, and cidrsubnet tells it so.
        subnet = node_pool.own_subnet ? cidrsubnet(ipam_prefix.node_pool[name].cidr, 0, 0) : null
      }
    ]
  }
}
