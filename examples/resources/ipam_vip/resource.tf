resource "ipam_vip" "api" {
  name = "api"

  lifecycle { create_before_destroy = true }
}

output "kubernetes_api" {
  value = ipam_vip.api.url
}
