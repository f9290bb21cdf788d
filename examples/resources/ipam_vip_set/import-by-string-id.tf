import {
  to = ipam_vip_set.services
  id = "lan/10.20.0.60" # POOL/ADDRESS, or the claim's id
}
