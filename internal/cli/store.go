package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// storeFlags mirror the provider's arguments. No flag takes a secret, which `ps` would show.
type storeFlags struct {
	flags                      *pflag.FlagSet
	file, keyPrefix, tokenFile string
	timeout                    model.Duration
	consul                     connect.Consul
	verbose                    bool
}

func (s *storeFlags) register(root *cobra.Command) {
	flags := pflag.NewFlagSet("store", pflag.ContinueOnError)
	flags.Var(text(&s.file, "FILE"), "file", "the embedded store, in place of Consul ($IPAM_FILE)")
	flags.Var(text(&s.keyPrefix, "PREFIX"), "key-prefix", "where the pools are kept; default ipam ($IPAM_KEY_PREFIX)")
	flags.Var(period(&s.timeout), "timeout", "how long one operation keeps trying; default 2m ($IPAM_TIMEOUT)")
	flags.Var(text(&s.consul.Address, "URL"), "consul-address", "the Consul agent ($CONSUL_HTTP_ADDR)")
	flags.Var(text(&s.tokenFile, "FILE"), "consul-token-file", "a file with the ACL token ($CONSUL_HTTP_TOKEN_FILE)")
	flags.Var(text(&s.consul.Datacenter, "NAME"), "consul-datacenter", "the datacenter; default the agent's")
	flags.Var(text(&s.consul.Namespace, "NAME"), "consul-namespace", "the Consul Enterprise namespace ($CONSUL_NAMESPACE)")
	flags.Var(text(&s.consul.Partition, "NAME"), "consul-partition", "the admin partition ($CONSUL_PARTITION)")
	flags.Var(text(&s.consul.CAFile, "FILE"), "consul-ca-file", "the CA certificate ($CONSUL_CACERT)")
	flags.Var(text(&s.consul.CertFile, "FILE"), "consul-cert-file", "the client certificate ($CONSUL_CLIENT_CERT)")
	flags.Var(text(&s.consul.KeyFile, "FILE"), "consul-key-file", "the client certificate's key ($CONSUL_CLIENT_KEY)")
	flags.Var(text(&s.consul.TLSServerName, "NAME"), "consul-tls-server-name", "the name in the agent's certificate ($CONSUL_TLS_SERVER_NAME)")
	s.flags = flags
	root.PersistentFlags().AddFlagSet(flags)
	root.PersistentFlags().BoolVar(&s.verbose, "verbose", false, "log retries and lock waits to stderr")
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "FILE" {
			complete(root, flag.Name, completeFiles)
		}
	})
}

func (s *storeFlags) open(stderr io.Writer) (*ipam.Service, error) {
	consul := s.consul
	if s.tokenFile != "" {
		token, err := os.ReadFile(s.tokenFile)
		if consul.Token = strings.TrimSpace(string(token)); err != nil || consul.Token == "" {
			// The path stays out of the message, in case it is the token itself.
			return nil, errors.New("the file that --consul-token-file names is missing, unreadable or empty")
		}
	}
	settings := connect.Settings{File: s.file, KeyPrefix: s.keyPrefix, Timeout: time.Duration(s.timeout)}
	if consul != (connect.Consul{}) {
		settings.Consul = &consul
	}
	log := hclog.NewNullLogger()
	if s.verbose {
		log = hclog.New(&hclog.LoggerOptions{Name: "ipam", Level: hclog.Debug, Output: stderr})
	}
	return connect.Open(settings, log)
}

// command returns a command line that works on the same store as this one.
func (s *storeFlags) command(args ...string) string {
	words := append([]string{"ipam"}, args...)
	s.flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			words = append(words, "--"+flag.Name, flag.Value.String())
		}
	})
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}
