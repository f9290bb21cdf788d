package testenv

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
)

const (
	readyTimeout = 90 * time.Second
	probeTimeout = 2 * time.Second
	pollInterval = 25 * time.Millisecond
)

// Agent is a throw-away Consul server.
type Agent struct {
	Address string        // 127.0.0.1:port
	Node    string        // the node name, which session rules refer to
	Token   string        // ManagementToken when started WithACLs
	TLS     *Certificates // set when started WithTLS

	dir     string
	block   *portBlock
	args    []string
	client  *api.Client
	process atomic.Pointer[Process]
}

// Consul starts one server for this test, in memory unless an option says otherwise.
func Consul(t testing.TB, options ...Option) *Agent {
	t.Helper()
	agent, err := StartConsul(options...)
	check(t, err)
	t.Cleanup(agent.Close)
	return agent
}

// StartConsul starts one server and waits until it takes sessions and writes. The caller must Close it.
func StartConsul(options ...Option) (*Agent, error) {
	cluster, err := startServers(1, options)
	if err != nil {
		return nil, err
	}
	return cluster.Agents[0], nil
}

func (a *Agent) httpPort() int { return a.block.ports[0] }
func (a *Agent) serfPort() int { return a.block.ports[1] }
func (a *Agent) raftPort() int { return a.block.ports[2] }
func (a *Agent) wanPort() int  { return a.block.ports[3] }

func (a *Agent) start(settings consulSettings, peers []*Agent) error {
	config, err := a.config(settings, peers)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(config)
	if err != nil {
		return err
	}
	configFile := filepath.Join(a.dir, "consul.json")
	if err := os.WriteFile(configFile, encoded, 0o600); err != nil {
		return err
	}
	a.args = []string{"agent", "-config-file", configFile}
	if !settings.onDisk {
		a.args = append(a.args, "-dev")
	}
	if a.client, err = api.NewClient(a.Config()); err != nil {
		return err
	}
	return a.Restart()
}

// URL returns the address with its scheme.
func (a *Agent) URL() string {
	if a.TLS != nil {
		return "https://" + a.Address
	}
	return "http://" + a.Address
}

// Config returns a new client configuration with full rights.
func (a *Agent) Config() *api.Config {
	config := &api.Config{Address: a.URL(), Token: a.Token}
	if a.TLS != nil {
		config.TLSConfig = api.TLSConfig{CAFile: a.TLS.CAFile, CertFile: a.TLS.CertFile, KeyFile: a.TLS.KeyFile}
	}
	return config
}

// Client returns a client with full rights.
func (a *Agent) Client() *api.Client { return a.client }

// Env returns the CONSUL_* entries that give a child process full rights.
func (a *Agent) Env() []string {
	env := []string{"CONSUL_HTTP_ADDR=" + a.URL()}
	if a.Token != "" {
		env = append(env, "CONSUL_HTTP_TOKEN="+a.Token)
	}
	if a.TLS != nil {
		env = append(env, "CONSUL_CACERT="+a.TLS.CAFile, "CONSUL_CLIENT_CERT="+a.TLS.CertFile, "CONSUL_CLIENT_KEY="+a.TLS.KeyFile)
	}
	return env
}

// Kill ends the server with SIGKILL. Its ports and data stay for Restart.
func (a *Agent) Kill() {
	if process := a.process.Load(); process != nil {
		process.Close()
	}
}

// Pause freezes the server: its connections stay open and nothing answers.
func (a *Agent) Pause() error { return a.process.Load().Signal(syscall.SIGSTOP) }

// Resume undoes Pause.
func (a *Agent) Resume() error { return a.process.Load().Signal(syscall.SIGCONT) }

// Restart kills the server if it runs and starts it at the same address, without
// waiting for it: see WaitReady. A server that is not OnDisk comes back empty.
func (a *Agent) Restart() error {
	a.Kill()
	cmd := exec.Command("consul", a.args...)
	cmd.Env = Environ()
	process, err := StartProcess(cmd)
	if err == nil {
		a.process.Store(process)
	}
	return err
}

// WaitReady waits until a session can be made through this server.
func (a *Agent) WaitReady() error {
	process := a.process.Load()
	deadline := time.After(readyTimeout)
	for {
		err := a.trySession()
		if err == nil {
			return nil
		}
		select {
		case <-process.Done():
			return errors.Join(fmt.Errorf("consul ended:\n%s", process.Stdout()), process.Wait())
		case <-deadline:
			return fmt.Errorf("consul is not ready after %s: %w\n%s", readyTimeout, err, process.Stdout())
		case <-time.After(pollInterval):
		}
	}
}

func (a *Agent) trySession() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	options := new(api.WriteOptions).WithContext(ctx)
	id, _, err := a.client.Session().CreateNoChecks(&api.SessionEntry{TTL: "10s"}, options)
	if err == nil {
		_, err = a.client.Session().Destroy(id, options)
	}
	return err
}

// Close kills the server and removes its data.
func (a *Agent) Close() {
	a.Kill()
	a.block.release()
	_ = os.RemoveAll(a.dir)
}
