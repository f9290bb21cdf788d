import {
  to = ipam_node_group.workers
  id = "campus/10.10.0.60" # POOL/ADDRESS of any node, or the group's id; or several node claims, joined by commas
}
