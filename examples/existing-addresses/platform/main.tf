variable "open" {
  description = "Set this once every address in use is adopted or excluded."
  type        = bool
  default     = false
}

resource "ipam_pool" "lan" {
  name    = "lan"
  subnets = [{ cidr = "10.70.0.0/24", gateway = "10.70.0.1" }]
  exclude = ["10.70.0.240/28"] # handed out by DHCP
  frozen  = !var.open
}
