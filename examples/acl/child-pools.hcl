# Beside cluster.hcl, for a cluster that makes pools named prod-eu-* in its own prefixes.
key_prefix "ipam/pools/prod-eu-" {
  policy = "write"
}

key_prefix "ipam/ledgers/prod-eu-" {
  policy = "write"
}

key "ipam/catalog" {
  policy = "write"
}
