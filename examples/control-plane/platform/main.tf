variable "network" {
  type    = string
  default = "10.40.0.0/24"
}

resource "ipam_pool" "lan" {
  name    = "lan"
  roles   = ["node", "vip"]
  subnets = [{ cidr = var.network, gateway = cidrhost(var.network, 1) }]
}
