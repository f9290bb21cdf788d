# The ip_range of the Hetzner network that the clusters share.
resource "ipam_pool" "network" {
  name      = "hetzner"
  namespace = "hetzner"
  roles     = ["prefix"]
  ranges    = ["10.0.0.0/16"]
}
