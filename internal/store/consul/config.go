package consul

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"
)

// maxConnections has room for each of Terraform's parallel calls.
const maxConnections = 32

// Config says how to reach Consul. Each field that is set beats its CONSUL_* variable.
type Config struct {
	Address, Token, Datacenter, Namespace, Partition string
	// HTTPAuth is user or user:password.
	HTTPAuth                                          string
	CAFile, CAPEM, CertFile, CertPEM, KeyFile, KeyPEM string
	TLSServerName                                     string
}

// merged lays the configuration over the environment.
func (c Config) merged() (*api.Config, error) {
	// The client reads a value that it cannot parse as false, which would turn TLS checks off.
	for _, name := range []string{api.HTTPSSLEnvName, api.HTTPSSLVerifyEnvName} {
		if value := os.Getenv(name); value != "" {
			if _, err := strconv.ParseBool(value); err != nil {
				return nil, fmt.Errorf("%s is %q: set it to true or false", name, value)
			}
		}
	}
	config := api.DefaultConfigWithLogger(hclog.NewNullLogger())
	config.Address = strings.TrimRight(strings.TrimSpace(cmp.Or(c.Address, config.Address)), "/")
	if strings.Contains(config.Address, "@") && !strings.HasPrefix(config.Address, "unix://") {
		return nil, errors.New("the Consul address holds a user name or password: give them as http_auth or CONSUL_HTTP_AUTH")
	}
	if strings.HasPrefix(c.Address, "http://") {
		config.Scheme = "http"
	}
	config.Token = strings.TrimSpace(config.Token)
	config.Datacenter = c.Datacenter
	config.Namespace = cmp.Or(c.Namespace, config.Namespace)
	config.Partition = cmp.Or(c.Partition, config.Partition)
	if c.HTTPAuth != "" {
		user, password, _ := strings.Cut(c.HTTPAuth, ":")
		config.HttpAuth = &api.HttpBasicAuth{Username: user, Password: password}
	}
	if err := c.mergeTLS(&config.TLSConfig); err != nil {
		return nil, err
	}
	config.Transport.MaxIdleConnsPerHost = maxConnections
	config.Transport.MaxConnsPerHost = maxConnections
	// HTTP/2 sends every request over one connection, and would keep one that has gone silent.
	config.Transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: requestTimeout / 2, PingTimeout: requestTimeout / 2}
	// Compressing a reply costs Consul more than sending it.
	config.Transport.DisableCompression = true

	var err error
	if config.HttpClient, err = api.NewHttpClient(config.Transport, config.TLSConfig); err != nil {
		return nil, fmt.Errorf("the TLS settings for Consul cannot be used: %w", err)
	}
	return config, nil
}

func (c Config) mergeTLS(tls *api.TLSConfig) (err error) {
	tls.Address = cmp.Or(c.TLSServerName, tls.Address)
	if c.CAFile != "" || c.CAPEM != "" {
		tls.CAFile, tls.CAPath, tls.CAPem = c.CAFile, "", []byte(c.CAPEM)
	}
	// The client takes certificate and key in one form only; users mix the two.
	if tls.CertPEM, err = pemOrFile(c.CertPEM, cmp.Or(c.CertFile, tls.CertFile)); err != nil {
		return fmt.Errorf("the client certificate for Consul cannot be read: %w", err)
	}
	if tls.KeyPEM, err = pemOrFile(c.KeyPEM, cmp.Or(c.KeyFile, tls.KeyFile)); err != nil {
		return fmt.Errorf("the client key for Consul cannot be read: %w", err)
	}
	tls.CertFile, tls.KeyFile = "", ""
	return nil
}

func pemOrFile(pem, path string) ([]byte, error) {
	switch {
	case pem != "" || path == "":
		return []byte(pem), nil
	case strings.Contains(path, "-----BEGIN"):
		// The error of ReadFile would print the key.
		return nil, errors.New("its file name holds PEM text: give that as cert_pem or key_pem")
	}
	return os.ReadFile(path)
}
