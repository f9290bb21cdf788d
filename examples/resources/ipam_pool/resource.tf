resource "ipam_pool" "lan" {
  name    = "lan"
  roles   = ["node", "vip"]
  ranges  = ["10.20.0.50-10.20.3.200", "fd00:20::/112"]
  exclude = ["10.20.1.0/28"]
  subnets = [
    { cidr = "10.20.0.0/22", gateway = "10.20.0.1", dns_servers = ["10.20.0.2"] },
    { cidr = "fd00:20::/64", gateway = "fe80::1", labels = { subnet_id = "5b4e" } },
  ]
}
