variable "cluster" {
  type = string
}

variable "nodes" {
  description = "Each node's role, by host name."
  type        = map(string)
  default     = { cp-1 = "control-plane", cp-2 = "control-plane", cp-3 = "control-plane", worker-1 = "worker" }
}

resource "ipam_node_group" "role" {
  for_each = toset(values(var.nodes))

  owner  = var.cluster
  pool   = "control-plane"
  name   = each.key
  nodes  = [for name, role in var.nodes : name if role == each.key]
  labels = { role = each.key }

  lifecycle {
    create_before_destroy = true
  }
}

data "ipam_claims" "api" {
  owner = var.cluster
  kind  = "vip"
  name  = "api"
}

output "api_address" {
  description = "For the API server's certificate and for joining nodes."
  value       = one(data.ipam_claims.api.addresses)
}

output "nodes" {
  value = merge([for group in ipam_node_group.role : group.addresses]...)
}
