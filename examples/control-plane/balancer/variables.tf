variable "cluster" {
  description = "The cluster's name, which owns its claims."
  type        = string
}

variable "port" {
  description = "The API server's port."
  type        = number
  default     = 6443
}

variable "interface" {
  description = "The network interface that carries the VIP."
  type        = string
  default     = "eth0"
}
