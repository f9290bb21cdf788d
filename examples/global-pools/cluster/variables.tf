variable "cluster" {
  description = "The cluster's name, which owns its claims."
  type        = string
}

variable "namespace" {
  description = "Use this namespace's pools, if it has any."
  type        = string
  default     = null
}

variable "node_pools" {
  description = "The number of nodes in each node pool."
  type        = map(number)
  default     = { control-plane = 3, worker = 2 }
}

variable "interface" {
  description = "The name of the guests' network interface, or a pattern that matches only it. The default fits a guest with one: eth0, ens18, enp1s0."
  type        = string
  default     = "e*"
}
