list "ipam_vip_set" "prod" {
  provider = ipam
  config {
    owner = "prod-eu"
  }
}
