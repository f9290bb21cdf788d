data "ipam_pools" "nodes" {
  role = "node"
}

output "free" {
  value = { for pool in data.ipam_pools.nodes.pools : pool.name => pool.free }
}
