variable "cluster" {
  description = "The management cluster's name."
  type        = string
}

resource "ipam_prefix" "machines" {
  owner         = var.cluster
  name          = "machines"
  prefix_length = 26
}

data "ipam_pool" "machines" {
  name = ipam_prefix.machines.pool
}

locals {
  # Machines need the mask and gateway of the network, not those of the block.
  subnet = one(data.ipam_pool.machines.subnets)
}

output "manifest" {
  value = yamlencode({
    apiVersion = "ipam.cluster.x-k8s.io/v1alpha2"
    kind       = "GlobalInClusterIPPool"
    metadata   = { name = "${var.cluster}-machines" }
    spec = {
      addresses = ["${ipam_prefix.machines.first_address}-${ipam_prefix.machines.last_address}"]
      prefix    = tonumber(split("/", local.subnet.cidr)[1])
      gateway   = local.subnet.gateway
    }
  })
}
