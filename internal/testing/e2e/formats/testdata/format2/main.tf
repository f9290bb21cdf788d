terraform {
  required_providers {
    ipam = { source = "terraform.local/ipam/ipam" }
  }
}

provider "ipam" {
  owner = "prod"
}

resource "ipam_pool" "lan" {
  name    = "lan"
  roles   = ["node", "vip", "vip_set", "prefix"]
  ranges  = ["10.20.0.50-10.20.3.200", "fd00:20::/112"]
  exclude = ["10.20.1.0/28"]
  subnets = [
    { cidr = "10.20.0.0/22", gateway = "10.20.0.1", dns_servers = ["10.20.0.2"] },
    { cidr = "fd00:20::/64", gateway = "fe80::1", labels = { subnet_id = "5b4e" } },
  ]
  priority        = 5
  reuse_delay     = "1h"
  reclaim_expired = true
  labels          = { site = "eu" }
  description     = "Büro"
}

resource "ipam_pool" "paged" {
  name          = "paged"
  ranges        = ["10.20.0.0/23"]
  address_space = "lab"
  namespace     = "lab"
  keep_history  = "30d"
  quotas        = [{ owners = "ci-*", each = 2, total = 3 }]
}

resource "ipam_pool" "frozen" {
  name   = "frozen"
  ranges = ["10.30.0.0/24"]
  frozen = true
}

resource "ipam_node_ip" "node" {
  name     = "node-0"
  pool     = ipam_pool.lan.id
  families = ["ipv4", "ipv6"]
  labels   = { role = "control-plane" }
}

resource "ipam_vip" "api" {
  name          = "api"
  pool_selector = ipam_pool.lan.labels
  address       = "10.20.3.100"
  port          = 8443
  ttl           = "7d"
}

resource "ipam_vip_set" "services" {
  name       = "services"
  pool       = ipam_pool.lan.id
  contiguous = true
  within     = ["10.20.3.0/27"]
}

resource "ipam_prefix" "pods" {
  name          = "pods"
  pool          = ipam_pool.lan.id
  prefix_length = 26
  within        = ["10.20.2.0/24"]
}

resource "ipam_pool" "child" {
  name   = "child"
  parent = ipam_prefix.pods.id
  ranges = [ipam_prefix.pods.cidr]
}

resource "ipam_node_ip" "inner" {
  name = "inner"
  pool = ipam_pool.child.id
}

resource "ipam_node_group" "workers" {
  name   = "workers"
  pool   = ipam_pool.lan.id
  nodes  = ["worker-1", "worker-2", "worker-10"]
  pinned = { worker-2 = "10.20.1.202" }
  within = ["10.20.1.200/29"]
  retain = "30d"
}
