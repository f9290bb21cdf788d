variable "network" {
  type    = string
  default = "10.45.0.0/24"
}

resource "ipam_pool" "control_plane" {
  name    = "control-plane"
  subnets = [{ cidr = var.network, gateway = cidrhost(var.network, 1) }]
}
