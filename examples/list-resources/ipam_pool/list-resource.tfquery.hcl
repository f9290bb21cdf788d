list "ipam_pool" "all" {
  provider = ipam
}
