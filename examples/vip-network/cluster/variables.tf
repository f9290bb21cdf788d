variable "cluster" {
  description = "The cluster's name, which owns its claims."
  type        = string
}

variable "vip_network" {
  description = "The network label of the VIP's pool."
  type        = string
  default     = "public"
}

variable "vip_subnets" {
  description = "Take the VIP from these subnets of that network. A family with no entry uses any."
  type        = list(string)
  default     = null
}

variable "vip_families" {
  description = "The VIP's address families. Adding a second keeps the first address."
  type        = list(string)
  default     = ["ipv4", "ipv6"]
}
