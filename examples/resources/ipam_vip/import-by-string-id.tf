import {
  to = ipam_vip.api
  id = "lan/10.20.0.50" # POOL/ADDRESS, or the claim's id
}
