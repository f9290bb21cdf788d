# Defines, edits and destroys pools, and runs gc, import and check --repair.
key_prefix "ipam/" {
  policy = "write"
}

# Sessions belong to the agent that is called. Narrow this to those agents' node names.
session_prefix "server-" {
  policy = "write"
}
