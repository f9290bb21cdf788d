locals {
  sites = { fra = "10.128.0.0/16", ams = "10.129.0.0/16" }
}

resource "ipam_pool" "site" {
  for_each = local.sites

  name   = "site-${each.key}"
  ranges = [each.value]
  quotas = [
    { each = 1024 },                          # four networks for a cluster
    { owners = "research-*", total = 16384 }, # a quarter of the site for this team
  ]
}
