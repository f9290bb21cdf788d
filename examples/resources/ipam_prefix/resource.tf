resource "ipam_prefix" "cluster" {
  name          = "cluster"
  prefix_length = 19
}

# A child pool hands out parts of the prefix.
resource "ipam_pool" "cluster" {
  name   = "prod-eu"
  parent = ipam_prefix.cluster.id
  ranges = [ipam_prefix.cluster.cidr]
}
