import {
  to = ipam_prefix.cluster
  id = "lan/10.20.32.0/19" # POOL/ADDRESS, or the claim's id
}
