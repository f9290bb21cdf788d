# Plans, data sources, and every command that only looks. "list" includes "read".
key_prefix "ipam/" {
  policy = "list"
}

# Events tell later runs how far each pool had come, so that they notice a restored snapshot.
event_prefix "ipam" {
  policy = "read"
}
