# The haproxy, keepalived and kube-vip modules have this same file, so that one can stand in for another.

variable "address" {
  description = "The VIP, IPv4 or IPv6."
  type        = string

  validation {
    condition     = can(cidrhost("${var.address}/32", 0))
    error_message = "The address must be a bare IP address."
  }
}

variable "port" {
  description = "The API server's port, on the VIP and on each member."
  type        = number
  default     = 6443

  validation {
    condition     = var.port >= 1 && var.port <= 65535 && floor(var.port) == var.port
    error_message = "The port must be a whole number from 1 to 65535."
  }
}

variable "interface" {
  description = "The network interface that carries the VIP."
  type        = string
  default     = "eth0"

  validation {
    condition     = can(regex("^[A-Za-z0-9_.-]{1,15}$", var.interface))
    error_message = "The interface must be a Linux interface name, such as eth0."
  }
}

variable "members" {
  description = "The control-plane nodes, by host name; there may be none yet."
  type        = list(object({ name = string, address = string }))
  default     = []

  # A claim's name is free text, and must not turn into configuration.
  validation {
    condition     = alltrue([for member in var.members : can(regex("^[A-Za-z0-9][A-Za-z0-9_.-]*$", member.name))])
    error_message = "Each member's name must be a host name: letters, digits, dots, dashes and underscores."
  }

  validation {
    condition     = alltrue([for member in var.members : can(cidrhost("${member.address}/32", 0))])
    error_message = "Each member's address must be a bare IP address."
  }
}
