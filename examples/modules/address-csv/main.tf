variable "path" {
  description = "A UTF-8 CSV file with the columns name and address. Other columns are ignored."
  type        = string
}

output "addresses" {
  description = "Each row's address, by name."
  value       = provider::ipam::decode_addresses(file(var.path))
}
