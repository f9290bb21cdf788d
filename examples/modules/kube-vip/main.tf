locals {
  # Members find each other through a Kubernetes lease, so they are not listed.
  settings = {
    address            = var.address
    port               = var.port
    vip_interface      = var.interface
    vip_subnet         = strcontains(var.address, ":") ? 128 : 32
    vip_arp            = true
    vip_leaderelection = true
    cp_enable          = true
    cp_namespace       = "kube-system"
  }
  kubeconfig = "/etc/kubernetes/admin.conf"
}

output "path" {
  description = "Where the file belongs, on every member."
  value       = "/etc/kubernetes/manifests/kube-vip.yaml"
}

output "content" {
  description = "A static pod that announces the VIP from the elected member."
  value = yamlencode({
    apiVersion = "v1"
    kind       = "Pod"
    metadata   = { name = "kube-vip", namespace = "kube-system" }
    spec = {
      hostNetwork = true
      hostAliases = [{ ip = "127.0.0.1", hostnames = ["kubernetes"] }]
      volumes     = [{ name = "kubeconfig", hostPath = { path = local.kubeconfig } }]
      containers = [{
        name            = "kube-vip"
        image           = "ghcr.io/kube-vip/kube-vip:v1.0.3"
        args            = ["manager"]
        env             = [for name, value in local.settings : { name = name, value = tostring(value) }]
        securityContext = { capabilities = { add = ["NET_ADMIN", "NET_RAW"] } }
        volumeMounts    = [{ name = "kubeconfig", mountPath = local.kubeconfig, readOnly = true }]
      }]
    }
  })
}
