list "ipam_prefix" "prod" {
  provider = ipam
  config {
    owner = "prod-eu"
  }
}
