resource "ipam_pool" "workers" {
  name    = "workers"
  ranges  = ["10.40.0.10-10.40.0.250"]
  subnets = [{ cidr = "10.40.0.0/24", gateway = "10.40.0.1", dns_servers = ["10.40.0.2"] }]
}
