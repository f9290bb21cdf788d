provider "ipam" {
  owner = var.cluster
}

resource "ipam_vip" "api" {
  name          = "api"
  pool_selector = { network = var.vip_network }
  within        = var.vip_subnets
  families      = var.vip_families

  lifecycle {
    create_before_destroy = true
  }
}

resource "ipam_node_group" "control_plane" {
  pool  = "private"
  name  = "control-plane"
  nodes = ["cp-1", "cp-2", "cp-3"]

  lifecycle {
    create_before_destroy = true
  }
}

# This resource takes one address, so each family has a load balancer.
resource "openstack_lb_loadbalancer_v2" "api" {
  for_each = toset(var.vip_families)

  name           = "${var.cluster}-api-${each.key}"
  vip_network_id = ipam_vip.api.pool_labels.network_id
  vip_subnet_id  = ipam_vip.api[each.key].subnet_labels.subnet_id
  vip_address    = ipam_vip.api[each.key].address
}

output "vips" {
  value = { for family, balancer in openstack_lb_loadbalancer_v2.api : family => balancer.vip_address }
}

output "members" {
  value = values(ipam_node_group.control_plane.addresses)
}
