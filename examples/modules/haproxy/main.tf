output "path" {
  description = "Where the file belongs, on the host that has the VIP."
  value       = "/etc/haproxy/haproxy.cfg"
}

output "content" {
  description = "A TCP proxy from the VIP to each member that accepts connections."
  value       = templatefile("${path.module}/haproxy.cfg.tftpl", { address = var.address, port = var.port, members = var.members })
}
