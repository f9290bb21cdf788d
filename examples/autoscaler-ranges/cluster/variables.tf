variable "cluster" {
  description = "The cluster's name, which owns its claims and names its pool."
  type        = string
}

variable "node_pools" {
  description = "The autoscaled node pools. One with a prefix_length gets a range of its own; the others share the default range."
  type = map(object({
    prefix_length = optional(number)
    cloud_init    = optional(string, "")
    labels        = optional(map(string), {})
  }))
  default = { general = {}, batch = { prefix_length = 28 } }
}

variable "image" {
  description = "The image of autoscaled nodes."
  type        = string
  default     = "ubuntu-24.04"
}
