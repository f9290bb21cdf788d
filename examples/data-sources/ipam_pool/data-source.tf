data "ipam_pool" "campus" {
  name = "campus"
}

check "room" {
  assert {
    condition     = data.ipam_pool.campus.free >= 20
    error_message = "Pool campus has only ${data.ipam_pool.campus.free} free addresses."
  }
}
