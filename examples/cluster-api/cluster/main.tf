# A cluster that Terraform builds, from the same pools as Cluster API's.
provider "ipam" {
  owner = "static"
}

resource "ipam_vip" "api" {
  name = "api"
  pool = "endpoints"
}

resource "ipam_node_ip" "node" {
  for_each = toset(["node-1", "node-2", "node-3"])

  name = each.key
  pool = "machines"
}
