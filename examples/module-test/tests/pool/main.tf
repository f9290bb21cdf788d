resource "ipam_pool" "test" {
  name    = "test"
  roles   = ["node", "vip"]
  subnets = [{ cidr = "192.0.2.0/24", gateway = "192.0.2.1" }]
}
