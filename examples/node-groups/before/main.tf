provider "ipam" {
  owner = "prod"
}

locals {
  workers = toset(["worker-1", "worker-2", "worker-3"])
}

resource "ipam_node_ip" "worker" {
  for_each = local.workers
  name     = each.key
}

locals {
  # Machines read this map, so that Terraform decodes the claims once and not once for each machine.
  addresses = { for name, ip in ipam_node_ip.worker : name => ip.address_cidr }
}

resource "terraform_data" "machine" {
  for_each         = local.workers
  triggers_replace = local.addresses[each.key]
}

output "claims" {
  value = join(",", [for ip in ipam_node_ip.worker : ip.id])
}
