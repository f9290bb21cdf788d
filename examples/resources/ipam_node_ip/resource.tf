resource "ipam_node_ip" "worker" {
  for_each = toset(["worker-1", "worker-2"])

  name     = each.key
  labels   = { role = "worker" }
  families = ["ipv4", "ipv6"]

  # On -replace, the machine moves to the new address before the old one is freed.
  lifecycle { create_before_destroy = true }
}

output "interfaces" {
  value = { for name, ip in ipam_node_ip.worker : name => [ip.ipv4.address_cidr, ip.ipv6.address_cidr] }
}
