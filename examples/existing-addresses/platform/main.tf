variable "open" {
  description = "Set this once every address in use has a claim or is excluded."
  type        = bool
  default     = false
}

resource "ipam_pool" "lan" {
  name    = "lan"
  subnets = [{ cidr = "10.70.0.0/24", gateway = "10.70.0.1" }]
  exclude = ["10.70.0.240/28"] # switches and printers, which no state manages

  # Without roles, the pool serves only claims that name or select it.
  roles = var.open ? ["node", "vip"] : null
}
