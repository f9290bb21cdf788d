output "path" {
  description = "Where the file belongs, on every member."
  value       = "/etc/keepalived/keepalived.conf"
}

output "content" {
  description = "VRRP between the members, so that one with a live API server has the VIP."
  value = templatefile("${path.module}/keepalived.conf.tftpl", {
    address   = var.address
    port      = var.port
    interface = var.interface
    # keepalived knows a host by its name up to the first dot.
    members = [for member in var.members : { host = split(".", member.name)[0], address = member.address }]
    # Members talk by unicast, so clusters that draw the same id do not hear each other.
    router_id = 1 + parseint(substr(sha256(var.address), 0, 4), 16) % 255
  })
}
