resource "ipam_node_group" "workers" {
  name   = "workers"
  nodes  = ["worker-1", "worker-2", "worker-3"]
  pinned = { worker-1 = "10.10.0.60" } # optional
  labels = { role = "worker" }
}

# Stands in for your VMs.
resource "terraform_data" "machine" {
  for_each = toset(ipam_node_group.workers.nodes)

  input = {
    address = ipam_node_group.workers.address_cidrs[each.key]
    gateway = ipam_node_group.workers.gateways[each.key]
  }
}
