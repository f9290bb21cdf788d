resource "ipam_vip" "api" {
  owner = var.cluster
  pool  = "control-plane"
  name  = "api"
  port  = var.port

  lifecycle {
    create_before_destroy = true
  }
}

data "ipam_claims" "members" {
  owner  = var.cluster
  kind   = "node"
  labels = { role = "control-plane" }
}

module "balancer" {
  source = "../../modules/haproxy" # or keepalived, or kube-vip

  address   = ipam_vip.api.address
  port      = ipam_vip.api.port
  interface = var.interface
  members   = [for claim in data.ipam_claims.members.claims : { name = claim.name, address = claim.addresses[0] }]
}

output "endpoint" {
  value = ipam_vip.api.endpoint
}

output "file" {
  description = "The path and content of the file to install."
  value       = module.balancer
}
