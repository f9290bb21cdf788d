variable "cluster" {
  description = "The cluster's name, which owns its claims and names its pool."
  type        = string
}

variable "prefix_length" {
  description = "The cluster's share of the /16. A /19 has pod ranges for 16 nodes, and a /18 for 32."
  type        = number
  default     = 19

  validation {
    condition     = contains([17, 18, 19], var.prefix_length)
    error_message = "The prefix length must be 17, 18 or 19: a network has too few subnets for 16 clusters."
  }
}

variable "node_pools" {
  description = "The autoscaled node pools. Those without own_subnet share the module's autoscaler subnet."
  type = map(object({
    type       = optional(string, "cpx32")
    location   = optional(string, "fsn1")
    max        = optional(number, 4)
    own_subnet = optional(bool, false)
  }))
  default = { general = {}, batch = { own_subnet = true } }

  validation {
    condition     = 5 + length([for p in var.node_pools : p if p.own_subnet]) <= 50 / pow(2, var.prefix_length - 16)
    error_message = "Too many node pools have own_subnet for this cluster's share of the network's 50 subnets: a /19 may have 1, a /18 7 and a /17 20."
  }
}
