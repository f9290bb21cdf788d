terraform {
  required_providers {
    ipam = { source = "terraform.local/ipam/ipam" }
  }
}

provider "ipam" {
  consul = { address = "https://consul.example.com:8501" } # or: file = "ipam.db"
  owner  = "prod-eu"
}
