resource "ipam_vip_set" "services" {
  name = "services"
  size = 5

  lifecycle { create_before_destroy = true }
}

output "metallb_addresses" {
  value = ipam_vip_set.services.host_cidrs
}
