variable "owner" {
  description = "The name of this run."
  type        = string
}

provider "ipam" {
  owner = var.owner
  ttl   = "4h" # longer than a job is allowed to take
}

locals {
  # cleanup.sh looks for this label, and leaves other users of the pool alone.
  labels = { made_for = "ci-run" }
}

resource "ipam_vip" "api" {
  pool   = "ci"
  name   = "api"
  labels = local.labels

  lifecycle {
    create_before_destroy = true
  }
}

resource "ipam_node_group" "nodes" {
  pool   = "ci"
  name   = "nodes"
  nodes  = ["control-plane", "worker"]
  labels = local.labels

  lifecycle {
    create_before_destroy = true
  }
}

# Stands in for your VMs. Tag them with the owner, so that they can be found without the state.
resource "terraform_data" "machine" {
  for_each = toset(ipam_node_group.nodes.nodes)

  input = {
    tag     = var.owner
    address = ipam_node_group.nodes.address_cidrs[each.key]
    gateway = ipam_node_group.nodes.gateways[each.key]
  }
}

output "endpoint" {
  value = ipam_vip.api.url
}
