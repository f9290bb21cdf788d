locals {
  # Or file("nodes.csv").
  addresses = provider::ipam::decode_addresses(<<-CSV
    Hostname;IP Address;Rack
    cp-1;10.70.0.2/24;a1
    cp-2;10.70.0.3/24;a2
  CSV
  )
}

resource "ipam_node_group" "control_plane" {
  name   = "control-plane"
  pool   = "lan"
  nodes  = keys(local.addresses)
  pinned = local.addresses
}
