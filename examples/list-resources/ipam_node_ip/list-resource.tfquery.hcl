list "ipam_node_ip" "prod" {
  provider = ipam
  config {
    owner = "prod-eu"
  }
}
