provider "ipam" {
  owner = "prod"
}

variable "claims" {
  description = "The ids of the node claims, joined by commas."
  type        = string
}

removed {
  from = ipam_node_ip.worker
  lifecycle {
    destroy = false
  }
}

import {
  to = ipam_node_group.workers
  id = var.claims
}

locals {
  workers = toset(["worker-1", "worker-2", "worker-3"])
}

resource "ipam_node_group" "workers" {
  name  = "workers"
  nodes = local.workers
}

locals {
  addresses = ipam_node_group.workers.address_cidrs
}

resource "terraform_data" "machine" {
  for_each         = local.workers
  triggers_replace = local.addresses[each.key]
}
