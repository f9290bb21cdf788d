# Without defaults a mock's addresses are random letters, which cidrhost and most providers refuse.
mock_provider "ipam" {
  mock_resource "ipam_node_group" {
    defaults = {
      addresses      = { a = "192.0.2.11", b = "192.0.2.12" }
      address_cidrs  = { a = "192.0.2.11/24", b = "192.0.2.12/24" }
      prefix_lengths = { a = 24, b = 24 }
      gateways       = { a = "192.0.2.1", b = "192.0.2.1" }
      dns_servers    = ["192.0.2.2"]
    }
  }

  mock_resource "ipam_node_ip" {
    defaults = {
      address       = "192.0.2.20"
      address_cidr  = "192.0.2.20/24"
      prefix_length = 24
      subnet        = "192.0.2.0/24"
      gateway       = "192.0.2.1"
      dns_servers   = ["192.0.2.2"]
    }
  }

  mock_resource "ipam_vip" {
    defaults = {
      address       = "192.0.2.10"
      address_cidr  = "192.0.2.10/24"
      prefix_length = 24
      subnet        = "192.0.2.0/24"
      gateway       = "192.0.2.1"
      endpoint      = "192.0.2.10:6443"
      url           = "https://192.0.2.10:6443"
    }
  }

  mock_resource "ipam_vip_set" {
    defaults = {
      addresses  = ["192.0.2.31", "192.0.2.32", "192.0.2.33"]
      host_cidrs = ["192.0.2.31/32", "192.0.2.32/32", "192.0.2.33/32"]
      ranges     = ["192.0.2.31-192.0.2.31", "192.0.2.32-192.0.2.32", "192.0.2.33-192.0.2.33"]
    }
  }

  mock_resource "ipam_prefix" {
    defaults = {
      cidr          = "198.51.100.0/24"
      first_address = "198.51.100.0"
      last_address  = "198.51.100.255"
    }
  }
}

run "hosts" {
  variables {
    cluster = "test"
    nodes   = ["a", "b"]
  }

  assert {
    condition     = join(", ", output.hosts) == "192.0.2.10 api.test, 192.0.2.11 a.test, 192.0.2.12 b.test"
    error_message = "Each line must be an address and a name."
  }
}
