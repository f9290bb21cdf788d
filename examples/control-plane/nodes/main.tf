variable "cluster" {
  type = string
}

variable "nodes" {
  description = "Each node's role, by host name."
  type        = map(string)
  default     = { cp-1 = "control-plane", cp-2 = "control-plane", cp-3 = "control-plane", worker-1 = "worker" }
}

resource "ipam_node_ip" "node" {
  for_each = var.nodes

  owner  = var.cluster
  pool   = "control-plane"
  name   = each.key
  labels = { role = each.value }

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
  value = { for name, node in ipam_node_ip.node : name => node.address }
}
