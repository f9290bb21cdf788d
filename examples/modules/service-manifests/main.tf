variable "vip_set" {
  description = "An ipam_vip_set resource."
  type        = object({ host_cidrs = list(string), ranges = list(string) })
}

variable "name" {
  description = "The name of the MetalLB or Cilium pool."
  type        = string
  default     = "services"
}

output "kube_vip" {
  description = "The ConfigMap of kube-vip-cloud-provider."
  value = yamlencode({
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "kubevip", namespace = "kube-system" }
    data       = { range-global = join(",", var.vip_set.ranges) }
  })
}

output "metallb" {
  description = "MetalLB's address pool."
  value = yamlencode({
    apiVersion = "metallb.io/v1beta1"
    kind       = "IPAddressPool"
    metadata   = { name = var.name, namespace = "metallb-system" }
    spec       = { addresses = var.vip_set.host_cidrs }
  })
}

output "cilium" {
  description = "Cilium's address pool, with a block for each address: editing a block renumbers live Services."
  value = yamlencode({
    apiVersion = "cilium.io/v2"
    kind       = "CiliumLoadBalancerIPPool"
    metadata   = { name = var.name }
    spec       = { blocks = [for cidr in var.vip_set.host_cidrs : { cidr = cidr }] }
  })
}
