terraform {
  required_providers {
    ipam = { source = "terraform.local/ipam/ipam" }
  }

  # run.sh gives each run a path of its own. The address and token are the provider's, from CONSUL_*.
  backend "consul" {}
}
