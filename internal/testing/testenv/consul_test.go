package testenv

import (
	"testing"

	"github.com/hashicorp/consul/api"
)

func TestMain(m *testing.M) { Main(m) }

func put(t *testing.T, agent *Agent, value string) {
	t.Helper()
	_, err := agent.Client().KV().Put(&api.KVPair{Key: "key", Value: []byte(value)}, nil)
	check(t, err)
}

func requireValue(t *testing.T, agent *Agent, want string) {
	t.Helper()
	pair, _, err := agent.Client().KV().Get("key", &api.QueryOptions{RequireConsistent: true})
	if err != nil || pair == nil || string(pair.Value) != want {
		t.Fatalf("got %v, %v; want %q", pair, err, want)
	}
}

func TestSecuredAgentNeedsCertificateAndToken(t *testing.T) {
	t.Parallel()
	agent := Consul(t, WithACLs(), WithTLS())
	token, err := agent.NewToken(`key "allowed" { policy = "write" }`)
	check(t, err)
	write := func(key string, edit func(*api.Config)) error {
		config := agent.Config()
		edit(config)
		client, err := api.NewClient(config)
		check(t, err)
		_, err = client.KV().Put(&api.KVPair{Key: key}, nil)
		return err
	}
	limited := func(c *api.Config) { c.Token = token }
	check(t, write("allowed", limited))
	if write("other", limited) == nil {
		t.Error("a token wrote outside its policy")
	}
	if write("allowed", func(c *api.Config) { c.TLSConfig.CertFile, c.TLSConfig.KeyFile = "", "" }) == nil {
		t.Error("a client without a certificate wrote")
	}
}

func TestClusterFailsOverAndRestores(t *testing.T) {
	t.Parallel()
	cluster := ConsulCluster(t)
	first, err := cluster.Leader()
	check(t, err)
	put(t, first, "saved")
	snapshot, err := first.SaveSnapshot()
	check(t, err)

	first.Kill()
	second, err := cluster.Leader()
	check(t, err)
	check(t, second.WaitReady())
	put(t, second, "later")
	check(t, first.Restart())
	check(t, cluster.WaitReady())
	requireValue(t, first, "later")

	check(t, second.RestoreSnapshot(snapshot))
	requireValue(t, second, "saved")
}
