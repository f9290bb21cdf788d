# Choosing a pool and checking a claim read the whole prefix.
key_prefix "ipam/" {
  policy = "read"
}

# One rule for each pool that the cluster claims from. The last slash keeps out "prod-2".
key_prefix "ipam/ledgers/prod/" {
  policy = "write"
}

session_prefix "server-" {
  policy = "write"
}
