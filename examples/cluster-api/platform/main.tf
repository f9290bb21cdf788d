locals {
  lan = { cidr = "10.75.0.0/24", gateway = "10.75.0.1" }
}

resource "ipam_pool" "machines" {
  name    = "machines"
  ranges  = ["10.75.0.100-10.75.0.163"]
  subnets = [local.lan]
}

resource "ipam_pool" "endpoints" {
  name    = "endpoints"
  ranges  = ["10.75.0.10-10.75.0.41"]
  subnets = [local.lan]
}
