// This binary is the provider when Terraform or OpenTofu starts it, and the ipam command otherwise.
package main

import (
	"fmt"
	"os"

	"terraform-provider-ipam/internal/cli"
	"terraform-provider-ipam/internal/provider"
)

// version is set by the linker.
var version = "dev"

func main() {
	if !provider.IsLaunchedAsPlugin() {
		os.Exit(cli.Main(version))
	}
	if err := provider.Serve(version, provider.Connector()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
