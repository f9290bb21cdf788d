package testenv

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"sync"
)

// ManagementToken may do anything on a server started WithACLs.
const ManagementToken = "0f6c1b52-7d0e-4c55-9a53-5d6f3f1a7e11"

// Option changes how Consul is started.
type Option func(*consulSettings)

type consulSettings struct {
	onDisk, defaultRaftTiming, acls, tls bool
	datacenter                           string
}

// OnDisk keeps the data on disk, as production does. Use it for timing and for Restart.
func OnDisk() Option { return func(s *consulSettings) { s.onDisk = true } }

// DefaultRaftTiming keeps data on disk and elects leaders at Consul's default pace, five times slower than otherwise.
func DefaultRaftTiming() Option {
	return func(s *consulSettings) { s.onDisk, s.defaultRaftTiming = true, true }
}

// WithACLs denies everything to callers without a token, and lets only those with the right list keys.
func WithACLs() Option { return func(s *consulSettings) { s.acls = true } }

// WithTLS serves HTTPS only, and only to clients with the certificate in Agent.TLS.
func WithTLS() Option { return func(s *consulSettings) { s.tls = true } }

// InDatacenter names the datacenter, and lets it Federate.
func InDatacenter(name string) Option { return func(s *consulSettings) { s.datacenter = name } }

type object = map[string]any

// config uses the spellings that both Consul 1.7 and current releases accept.
func (a *Agent) config(settings consulSettings, peers []*Agent) (object, error) {
	ports := object{"http": a.httpPort(), "serf_lan": a.serfPort(), "server": a.raftPort(), "dns": -1, "grpc": -1, "serf_wan": -1}
	config := object{
		"node_name":            a.Node,
		"bind_addr":            "127.0.0.1",
		"client_addr":          "127.0.0.1",
		"ports":                ports,
		"log_level":            "warn",
		"disable_update_check": true,
		"disable_coordinates":  true,
		"connect":              object{"enabled": false},
		"limits":               object{"http_max_conns_per_client": 4000, "rpc_max_conns_per_client": 4000},
	}
	version, err := installedConsul()
	if err != nil {
		return nil, err
	}
	// From 1.14 a server opens one more fixed port, whose name older releases reject.
	if version.major > 1 || version.minor >= 14 {
		ports["grpc_tls"] = -1
	}
	if settings.onDisk {
		config["server"] = true
		config["data_dir"] = filepath.Join(a.dir, "data")
		config["bootstrap_expect"] = len(peers)
		if !settings.defaultRaftTiming {
			config["performance"] = object{"raft_multiplier": 1}
		}
	}
	if len(peers) > 1 {
		var join []string
		for _, peer := range peers {
			join = append(join, loopback(peer.serfPort()))
		}
		config["retry_join"], config["retry_interval"] = join, "1s"
		// A killed server keeps its vote, so that quorum is what the test expects.
		config["autopilot"] = object{"cleanup_dead_servers": false, "server_stabilization_time": "1s"}
	}
	if settings.datacenter != "" {
		config["datacenter"], ports["serf_wan"] = settings.datacenter, a.wanPort()
	}
	if settings.acls {
		config["primary_datacenter"] = "dc1"
		config["acl"] = object{
			"enabled": true, "default_policy": "deny", "enable_key_list_policy": true,
			"tokens": object{"master": ManagementToken, "agent": ManagementToken},
		}
	}
	if settings.tls {
		ports["http"], ports["https"] = -1, a.httpPort()
		config["verify_incoming_https"] = true
		config["ca_file"], config["cert_file"], config["key_file"] = a.TLS.CAFile, a.TLS.serverCertFile, a.TLS.serverKeyFile
	}
	return config, nil
}

type consulVersion struct{ major, minor int }

var installedConsul = sync.OnceValues(func() (consulVersion, error) {
	var version consulVersion
	cmd := exec.Command("consul", "version")
	cmd.Env = Environ()
	output, err := cmd.Output()
	if err != nil {
		return version, missingProgram(err)
	}
	if _, err := fmt.Sscanf(string(output), "Consul v%d.%d", &version.major, &version.minor); err != nil {
		return version, fmt.Errorf("reading the version in %q: %w", output, err)
	}
	return version, nil
})
