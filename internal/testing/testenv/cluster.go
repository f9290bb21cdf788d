package testenv

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"
)

// Cluster is a set of Consul servers that share one Raft log.
type Cluster struct {
	Agents []*Agent
}

// ConsulCluster starts three servers for this test, with their data on disk.
func ConsulCluster(t testing.TB, options ...Option) *Cluster {
	t.Helper()
	cluster, err := StartConsulCluster(options...)
	check(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// StartConsulCluster starts three servers with their data on disk. The caller must Close them.
func StartConsulCluster(options ...Option) (*Cluster, error) {
	return startServers(3, append([]Option{OnDisk()}, options...))
}

func startServers(count int, options []Option) (*Cluster, error) {
	var settings consulSettings
	for _, option := range options {
		option(&settings)
	}
	cluster := new(Cluster)
	if err := cluster.start(count, settings); err != nil {
		cluster.Close()
		return nil, err
	}
	return cluster, nil
}

func (c *Cluster) start(count int, settings consulSettings) (err error) {
	for i := range count {
		agent := &Agent{Node: fmt.Sprint("server-", settings.datacenter, i+1)}
		if agent.block, err = reservePorts(); err != nil {
			return err
		}
		c.Agents = append(c.Agents, agent)
		agent.Address = loopback(agent.httpPort())
		if agent.dir, err = os.MkdirTemp("", "ipam-consul-"); err != nil {
			return err
		}
	}
	var certificates *Certificates
	if settings.tls {
		if certificates, err = writeCertificates(c.Agents[0].dir); err != nil {
			return err
		}
	}
	for _, agent := range c.Agents {
		agent.TLS = certificates
		if settings.acls {
			agent.Token = ManagementToken
		}
		if err := agent.start(settings, c.Agents); err != nil {
			return err
		}
	}
	return c.WaitReady()
}

// WaitReady waits until every server takes sessions.
func (c *Cluster) WaitReady() error {
	for _, agent := range c.Agents {
		if err := agent.WaitReady(); err != nil {
			return err
		}
	}
	return nil
}

// Leader waits until a running server says that it leads, and returns it.
func (c *Cluster) Leader() (*Agent, error) {
	for deadline := time.Now().Add(readyTimeout); time.Now().Before(deadline); time.Sleep(pollInterval) {
		for _, agent := range c.Agents {
			if agent.leads() {
				return agent, nil
			}
		}
	}
	return nil, fmt.Errorf("consul has no leader after %s", readyTimeout)
}

func (a *Agent) leads() bool {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout/4)
	defer cancel()
	leader, err := a.client.Status().LeaderWithQueryOptions(new(api.QueryOptions).WithContext(ctx))
	return err == nil && leader == loopback(a.raftPort())
}

// Close kills the servers and removes their data.
func (c *Cluster) Close() {
	for _, agent := range c.Agents {
		agent.Close()
	}
}
