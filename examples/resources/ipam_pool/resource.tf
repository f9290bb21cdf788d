resource "ipam_pool" "campus" {
  name    = "campus"
  roles   = ["node", "vip"]
  ranges  = ["10.10.0.50-10.10.3.200", "fd00:10::/112"]
  exclude = ["10.10.1.0/28"]
  subnets = [
    { cidr = "10.10.0.0/22", gateway = "10.10.0.1", dns_servers = ["10.10.0.2"] },
    { cidr = "fd00:10::/64", gateway = "fe80::1", labels = { subnet_id = "5b4e" } },
  ]
}
