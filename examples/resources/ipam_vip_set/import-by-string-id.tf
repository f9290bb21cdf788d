import {
  to = ipam_vip_set.services
  id = "campus/10.10.0.60" # POOL/ADDRESS, or the claim's id
}
