import {
  to = ipam_pool.lan
  id = "lan"
}
