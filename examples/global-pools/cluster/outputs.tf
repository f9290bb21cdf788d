output "endpoint" {
  value = ipam_vip.api.url
}

output "nodes" {
  value = { for name, node in local.nodes : name => node.address }
}

output "proxmox" {
  description = "For the initialization block of proxmox_virtual_environment_vm."
  value = {
    for name, node in local.nodes : name => {
      ip_config = { ipv4 = { address = node.address_cidr, gateway = node.gateway } }
      dns       = { servers = node.dns_servers }
    }
  }
}

output "vsphere" {
  description = "For the customize block of vsphere_virtual_machine."
  value = {
    for name, node in local.nodes : name => {
      network_interface = { ipv4_address = node.address, ipv4_netmask = node.prefix_length }
      ipv4_gateway      = node.gateway
      dns_server_list   = node.dns_servers
    }
  }
}

output "cloud_init" {
  description = "Each node's network-config file."
  value = {
    for name, node in local.nodes : name => yamlencode({
      version = 2
      ethernets = {
        primary = {
          match       = { name = var.interface }
          addresses   = [node.address_cidr]
          routes      = [{ to = "0.0.0.0/0", via = node.gateway }]
          nameservers = { addresses = node.dns_servers }
        }
      }
    })
  }
}
