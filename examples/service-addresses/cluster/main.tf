variable "cluster" {
  type = string
}

variable "size" {
  description = "How many Services of type LoadBalancer the cluster can have."
  type        = number
  default     = 3
}

resource "ipam_vip_set" "services" {
  owner = var.cluster
  name  = "services"
  size  = var.size

  lifecycle {
    create_before_destroy = true
  }
}

module "manifests" {
  source  = "../../modules/service-manifests"
  vip_set = ipam_vip_set.services
}

output "addresses" {
  value = ipam_vip_set.services.addresses
}

output "kube_vip" {
  value = module.manifests.kube_vip
}

output "metallb" {
  value = module.manifests.metallb
}

output "cilium" {
  value = module.manifests.cilium
}
