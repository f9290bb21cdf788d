output "prefix" {
  value = ipam_prefix.cluster.cidr
}

output "module_inputs" {
  description = "Arguments of the hcloud-k8s/kubernetes/hcloud module."
  value = {
    network_node_ipv4_cidr    = local.node_cidr
    network_service_ipv4_cidr = local.service_cidr
    network_pod_ipv4_cidr     = local.pod_cidr
  }
}

output "subnets" {
  description = "The ip_range of each hcloud_network_subnet that the autoscaler needs."
  value       = { for prefix in concat([ipam_prefix.default], values(ipam_prefix.node_pool)) : prefix.name => prefix.cidr }
}

output "cluster_config" {
  description = "The content of HCLOUD_CLUSTER_CONFIG_FILE; base64-encode it for HCLOUD_CLUSTER_CONFIG."
  sensitive   = true # cloud-init holds join tokens
  value = jsonencode({
    imagesForArch        = { amd64 = var.image, arm64 = var.image }
    defaultSubnetIPRange = ipam_prefix.default.cidr
    nodeConfigs = {
      for name, node_pool in var.node_pools : name => merge(
        { cloudInit = node_pool.cloud_init, labels = node_pool.labels },
        node_pool.prefix_length == null ? {} : { subnetIPRange = ipam_prefix.node_pool[name].cidr },
      )
    }
  })
}
