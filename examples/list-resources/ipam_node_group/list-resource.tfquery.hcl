list "ipam_node_group" "prod" {
  provider = ipam
  config {
    owner = "prod-eu"
  }
}
