variable "nodes" {
  type    = set(string)
  default = ["cp-1", "cp-2", "worker-1"]
}

provider "ipam" {
  owner = "legacy"
}

resource "ipam_vip" "api" {
  name = "api"
  pool = "lan"
}

resource "ipam_node_group" "nodes" {
  name  = "nodes"
  pool  = "lan"
  nodes = var.nodes
}

output "vip" {
  value = ipam_vip.api.address
}

output "nodes" {
  value = ipam_node_group.nodes.addresses
}
