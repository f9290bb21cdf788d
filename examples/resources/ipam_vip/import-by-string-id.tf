import {
  to = ipam_vip.api
  id = "campus/10.10.0.50" # POOL/ADDRESS, or the claim's id
}
