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
