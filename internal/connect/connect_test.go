package connect

import (
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
)

func TestWhichStoreIsUsed(t *testing.T) {
	for name, c := range map[string]struct {
		settings    Settings
		environment []string
		want        string
	}{
		"nothing":                  {Settings{}, nil, `Consul at http://localhost:8500 (key prefix "ipam")`},
		"Consul's variables":       {Settings{}, []string{"CONSUL_HTTP_ADDR=127.0.0.1:1", "CONSUL_HTTP_SSL=true"}, "Consul at https://127.0.0.1:1 "},
		"own variables":            {Settings{}, []string{"IPAM_FILE=/a.db", "IPAM_KEY_PREFIX=/team/ipam/"}, `file /a.db (key prefix "team/ipam")`},
		"file beats variables":     {Settings{File: "/b.db", KeyPrefix: "b"}, []string{"IPAM_FILE=/a.db", "CONSUL_HTTP_ADDR=127.0.0.1:1", "IPAM_KEY_PREFIX=a"}, `file /b.db (key prefix "b")`},
		"Consul beats variables":   {Settings{Consul: &Consul{Address: "http://127.0.0.1:2/"}}, []string{"IPAM_FILE=/a.db", "CONSUL_HTTP_SSL=true"}, "Consul at http://127.0.0.1:2 "},
		"both arguments":           {Settings{File: "/b.db", Consul: &Consul{}}, nil, "both Consul and a file"},
		"both variables":           {Settings{}, []string{"IPAM_FILE=/a.db", "CONSUL_HTTP_ADDR=127.0.0.1:1"}, "both IPAM_FILE and CONSUL_HTTP_ADDR"},
		"unreadable TLS switch":    {Settings{}, []string{"CONSUL_HTTP_SSL_VERIFY=yes"}, "set it to true or false"},
		"password in the address":  {Settings{Consul: &Consul{Address: "http://me:secret@127.0.0.1:1"}}, nil, "give them as http_auth"},
		"key in place of its file": {Settings{Consul: &Consul{KeyFile: "-----BEGIN secret"}}, nil, "give that as cert_pem or key_pem"},
		"bad prefix":               {Settings{KeyPrefix: "a/../b"}, nil, "not a key prefix"},
		"bad timeout":              {Settings{}, []string{"IPAM_TIMEOUT=30"}, "IPAM_TIMEOUT"},
		"unexpanded home":          {Settings{File: "~/ipam.db"}, nil, "pathexpand"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, variable := range []string{FileVariable, KeyPrefixVariable, TimeoutVariable, "CONSUL_HTTP_ADDR", "CONSUL_HTTP_SSL", "CONSUL_HTTP_SSL_VERIFY"} {
				t.Setenv(variable, "")
			}
			for _, entry := range c.environment {
				variable, value, _ := strings.Cut(entry, "=")
				t.Setenv(variable, value)
			}
			var got string
			if service, err := Open(c.settings, hclog.NewNullLogger()); err != nil {
				got = err.Error()
			} else {
				got = service.Store()
			}
			if !strings.Contains(got, c.want) || strings.Contains(got, "secret") {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}
