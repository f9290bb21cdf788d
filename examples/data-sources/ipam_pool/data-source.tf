data "ipam_pool" "lan" {
  name = "lan"
}

check "room" {
  assert {
    condition     = data.ipam_pool.lan.free >= 20
    error_message = "Pool lan has only ${data.ipam_pool.lan.free} free addresses."
  }
}
