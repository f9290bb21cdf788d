# Ten clusters at a time, of a VIP and two nodes each.
resource "ipam_pool" "ci" {
  name    = "ci"
  ranges  = ["10.30.0.10-10.30.0.39"]
  subnets = [{ cidr = "10.30.0.0/24", gateway = "10.30.0.1" }]
}
