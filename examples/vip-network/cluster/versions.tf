terraform {
  required_providers {
    ipam      = { source = "terraform.local/ipam/ipam" }
    openstack = { source = "terraform-provider-openstack/openstack" }
  }
}
