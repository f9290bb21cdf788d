# A throwaway store, whatever the environment names.
provider "ipam" {
  file = ".terraform/test.db"
}

variables {
  cluster = "test"
  nodes   = ["a", "c"]
}

run "pool" {
  module {
    source = "./tests/pool"
  }
}

run "two_nodes" {
  assert {
    condition     = length(distinct([for line in output.hosts : split(" ", line)[0]])) == 3
    error_message = "The VIP and each node must have an address of their own."
  }
}

run "one_more" {
  variables {
    nodes = ["a", "b", "c"]
  }

  assert {
    condition     = contains(output.hosts, "192.0.2.5 b.test")
    error_message = "A new node must get the next free address."
  }
}
