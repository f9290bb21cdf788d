import {
  to = ipam_node_ip.worker["worker-1"]
  id = "campus/10.10.0.57" # POOL/ADDRESS, or the claim's id
}
