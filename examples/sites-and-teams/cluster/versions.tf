terraform {
  required_providers {
    ipam = { source = "terraform.local/ipam/ipam" }
  }
}
