resource "ipam_pool" "services" {
  name    = "services"
  roles   = ["vip_set"]
  ranges  = ["10.60.0.250-10.60.1.100"]
  subnets = [{ cidr = "10.60.0.0/22", gateway = "10.60.0.1" }]
}
