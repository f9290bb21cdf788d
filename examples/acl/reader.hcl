# Plans, data sources, and every command that only looks.
key_prefix "ipam/" {
  policy = "read"
}
