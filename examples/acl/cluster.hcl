# Choosing a pool and checking a claim read the whole prefix.
key_prefix "ipam/" {
  policy = "list"
}

# One rule for each pool that the cluster claims from. The last slash keeps out "prod-2".
key_prefix "ipam/ledgers/prod/" {
  policy = "write"
}

session_prefix "server-" {
  policy = "write"
}

# Events tell later runs how far each pool had come, so that they notice a restored snapshot.
event_prefix "ipam" {
  policy = "write"
}
