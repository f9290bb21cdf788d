variable "node_ranges" {
  description = "Add a range at any time; no cluster has to change."
  type        = list(string)
  default     = ["10.20.0.50-10.20.0.113"]
}

locals {
  lan = { cidr = "10.20.0.0/22", gateway = "10.20.0.1", dns_servers = ["10.20.0.2", "10.20.0.3"] }
}

resource "ipam_pool" "nodes" {
  name    = "nodes"
  roles   = ["node"]
  ranges  = var.node_ranges
  subnets = [local.lan]
}

resource "ipam_pool" "vips" {
  name    = "vips"
  roles   = ["vip"]
  ranges  = ["10.20.0.10-10.20.0.25"]
  subnets = [local.lan]
}

# Clusters in the namespace "ml" use this pool alone, for nodes and VIPs.
resource "ipam_pool" "ml" {
  name      = "ml"
  namespace = "ml"
  roles     = ["node", "vip"]
  subnets   = [{ cidr = "10.21.0.0/28", gateway = "10.21.0.1", dns_servers = local.lan.dns_servers }]
}

# Blocks for Cluster API, clear of the LAN's first and last address.
resource "ipam_pool" "blocks" {
  name    = "blocks"
  roles   = ["prefix"]
  ranges  = ["10.20.2.0/24"]
  subnets = [local.lan]
}
