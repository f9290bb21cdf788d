list "ipam_vip" "prod" {
  provider = ipam
  config {
    owner = "prod-eu"
  }
}
