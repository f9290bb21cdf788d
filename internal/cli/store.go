package cli

import (
	"github.com/hashicorp/go-hclog"
	"github.com/spf13/pflag"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
)

type storeFlags struct{ settings connect.Settings }

func (s *storeFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&s.settings.File, "file", "", "use the embedded store in this file")
	flags.StringVar(&s.settings.KeyPrefix, "key-prefix", "", "the prefix of all keys")
}

func (s *storeFlags) open() (*ipam.Service, error) {
	return connect.Open(s.settings, hclog.NewNullLogger())
}
