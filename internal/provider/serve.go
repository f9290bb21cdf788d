package provider

import (
	"cmp"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6/tf6server"

	"terraform-provider-ipam/internal/connect"
)

// Address is the provider's source, the same for Terraform and OpenTofu.
const Address = "terraform.local/ipam/ipam"

// IsLaunchedAsPlugin reports whether Terraform or OpenTofu started this process as a provider.
func IsLaunchedAsPlugin() bool { return os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" && len(os.Args) == 1 }

// Serve speaks the plugin protocol until Terraform ends it.
func Serve(version string, open Opener) error {
	// The SDK builds and writes trace logs even when nobody reads them, which slows every call.
	if logLevel() == "" {
		for _, name := range []string{"TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK"} {
			if os.Getenv(name) == "" {
				_ = os.Setenv(name, "off") // fails only for a malformed name
			}
		}
	}
	p := New(version, open)
	defer p.Close()
	return tf6server.Serve(Address, p.Server)
}

// Connector returns the Opener of real stores. Terraform reads JSON lines on a plugin's
// stderr into its own log, so call this before Serve redirects os.Stderr.
func Connector() Opener {
	level := hclog.Off
	if name := logLevel(); name != "" {
		// Terraform takes JSON, and any other name that it does not know, as TRACE.
		level = cmp.Or(hclog.LevelFromString(name), hclog.Trace)
	}
	log := hclog.New(&hclog.LoggerOptions{Name: "ipam", Level: level, Output: os.Stderr, JSONFormat: true})
	return func(settings connect.Settings) (Core, error) { return connect.Open(settings, log) }
}

func logLevel() string {
	if level := cmp.Or(os.Getenv("TF_LOG_PROVIDER_IPAM"), os.Getenv("TF_LOG_PROVIDER"), os.Getenv("TF_LOG")); !strings.EqualFold(level, "off") {
		return level
	}
	return ""
}
