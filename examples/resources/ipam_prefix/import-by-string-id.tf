import {
  to = ipam_prefix.cluster
  id = "campus/10.10.32.0/19" # POOL/ADDRESS, or the claim's id
}
