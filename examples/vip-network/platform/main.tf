variable "public_ranges" {
  description = "Keep these outside the allocation pools of the Neutron subnets."
  type        = list(string)
  default     = ["198.51.100.200-198.51.100.220", "203.0.113.200-203.0.113.220", "2001:db8:1::100-2001:db8:1::1ff"]
}

resource "ipam_pool" "private" {
  name    = "private"
  subnets = [{ cidr = "10.50.0.0/24", gateway = "10.50.0.1" }]
}

# One pool for the whole network, so both addresses of a dual-stack VIP lie on it.
resource "ipam_pool" "public" {
  name   = "public"
  labels = { network = "public", network_id = "7d1c0a52-3f0b-4c1e-9d55-0b6a2e8f4c10" }
  ranges = var.public_ranges
  subnets = [
    { cidr = "198.51.100.0/24", gateway = "198.51.100.1", labels = { subnet_id = "a3f4c9e1-52d7-4b86-8a01-6c2d9e7b1f21" } },
    { cidr = "203.0.113.0/24", gateway = "203.0.113.1", labels = { subnet_id = "b85e2d70-91ac-4f33-b7c4-1e0f5a6d8c32" } },
    { cidr = "2001:db8:1::/64", gateway = "2001:db8:1::1", labels = { subnet_id = "c61b7f08-e4d2-49a5-a3e9-7f8c0b2d5e43" } },
  ]
}
