import {
  to = ipam_node_ip.worker["worker-1"]
  id = "lan/10.20.0.57" # POOL/ADDRESS, or the claim's id
}
