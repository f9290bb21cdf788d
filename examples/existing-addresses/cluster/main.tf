variable "new_nodes" {
  description = "Nodes that have no address yet. Add them once the pool is open."
  type        = set(string)
  default     = []
}

provider "ipam" {
  owner = "legacy"
}

resource "ipam_vip" "api" {
  name    = "api"
  pool    = "lan"
  address = "10.70.0.4" # was hard-coded in the cluster's configuration
}

module "in_use" {
  source = "../../modules/address-csv"
  path   = "${path.module}/nodes.csv"
}

resource "ipam_node_ip" "node" {
  for_each = setunion(keys(module.in_use.addresses), var.new_nodes)

  name    = each.key
  pool    = "lan"
  address = lookup(module.in_use.addresses, each.key, null)
}

output "vip" {
  value = ipam_vip.api.address
}

output "nodes" {
  value = { for name, node in ipam_node_ip.node : name => node.address }
}
