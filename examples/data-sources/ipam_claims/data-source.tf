data "ipam_claims" "control_plane" {
  owner  = "prod-eu"
  kind   = "node"
  labels = { role = "control-plane" }
}

output "members" {
  value = data.ipam_claims.control_plane.addresses
}
