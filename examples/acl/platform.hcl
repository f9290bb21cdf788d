# Defines, edits and destroys pools, and runs gc, import, recover and check --repair.
key_prefix "ipam/" {
  policy = "write"
}

# Sessions belong to the agent that is called. Narrow this to those agents' node names.
session_prefix "server-" {
  policy = "write"
}

# Events tell later runs how far each pool had come, so that they notice a restored snapshot.
event_prefix "ipam" {
  policy = "write"
}
