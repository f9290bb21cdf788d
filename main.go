// This binary is the provider when Terraform or OpenTofu starts it, and the ipam command otherwise.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"terraform-provider-ipam/internal/cli"
	"terraform-provider-ipam/internal/provider"
)

// version is set by the linker.
var version = "dev"

func main() {
	if !provider.IsLaunchedAsPlugin() {
		// The collector works harder before a pool of 100,000 claims costs 256 MB.
		if os.Getenv("GOMEMLIMIT") == "" {
			debug.SetMemoryLimit(144 << 20)
		}
		os.Exit(cli.Main(version))
	}
	// Each call leaves much garbage on a tiny heap. Untouched ballast spaces the collections
	// out and, unlike a higher GOGC, does not multiply a large heap.
	ballast := make([]byte, 32<<20)
	if err := provider.Serve(version, provider.Connector()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	runtime.KeepAlive(ballast)
}
