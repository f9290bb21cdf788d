package faults_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

const (
	readRule    = `key_prefix "ipam/" { policy = "read" }`
	listRule    = `key_prefix "ipam/" { policy = "list" }`
	sessionRule = `session_prefix "" { policy = "write" }`
)

// guarded is a Consul with default-deny ACLs and mutual TLS.
type guarded struct {
	*testenv.Agent
	t *testing.T
}

func newGuarded(t *testing.T) guarded {
	return guarded{testenv.Consul(t, testenv.WithACLs(), testenv.WithTLS()), t}
}

func (g guarded) token(rules ...string) string {
	g.t.Helper()
	token, err := g.NewToken(strings.Join(rules, "\n"))
	require.NoError(g.t, err)
	return token
}

func (g guarded) policy(name string) string {
	g.t.Helper()
	rules, err := os.ReadFile(filepath.Join(testenv.Root(g.t), "examples", "acl", name+".hcl"))
	require.NoError(g.t, err)
	return string(rules)
}

func (g guarded) service(token string) *ipam.Service {
	return site.Open(g.t, connect.Settings{Consul: &connect.Consul{Address: g.URL(), Token: token, CAFile: g.TLS.CAFile, CertFile: g.TLS.CertFile, KeyFile: g.TLS.KeyFile}})
}

func (g guarded) env(token string) []string { return append(g.Env(), "CONSUL_HTTP_TOKEN="+token) }

func (g guarded) ok(token string, args ...string) string {
	g.t.Helper()
	return site.Run(g.t, site.Command(g.t, g.env(token), args...)).Require(g.t, 0, "").Stdout
}

func in(pool string, r model.Request) model.Request {
	r.Pool = pool
	return r
}

func TestExamplePoliciesAllowTheirJobAndNoMore(t *testing.T) {
	t.Parallel()
	g, ctx := newGuarded(t), t.Context()
	platformToken, clusterToken, readerToken := g.token(g.policy("platform")), g.token(g.policy("cluster")), g.token(g.policy("reader"))
	platform, cluster, reader := g.service(platformToken), g.service(clusterToken), g.service(readerToken)

	prod, other := site.CreatePool(t, platform, "prod", "10.0.0.0/24"), site.CreatePool(t, platform, "prod-2", "10.1.0.0/24")
	foreign := site.Claim(t, platform, in(other.Name, site.Node("other")))
	own := site.Claim(t, cluster, site.Node("prod-eu"))
	g.ok(clusterToken, "claim", "node", "--owner", "prod-eu", "--name", "script", "--ttl", "1h")
	g.ok(clusterToken, "renew", "--owner", "prod-eu")
	g.ok(clusterToken, "release", "--owner", "prod-eu", "--name", "script")
	for _, command := range []string{"pools", "list", "map prod", "whois 10.0.0.1", "check", "export", "gc"} {
		g.ok(readerToken, strings.Fields(command)...)
	}

	site.Run(t, site.Command(t, g.env(g.token(readRule)), "export")).Require(t, 1, listRule)

	prefix := site.Claim(t, cluster, model.Request{Spec: model.Spec{Kind: model.KindPrefix, Owner: "prod-eu"}, PrefixLength: 28})
	childDefinition := model.Definition{Name: "prod-eu-pods", Parent: prefix.ID, Subnets: []model.Subnet{{CIDR: prefix.Blocks[0]}}}
	delegate := g.service(g.token(g.policy("cluster"), g.policy("child-pools")))
	edited := prod.Definition
	edited.Frozen = true
	second := func(_ any, err error) error { return err }
	for what, refusal := range map[string]struct {
		err  error
		rule string
	}{
		"cluster edits its pool":           {second(cluster.UpdatePool(ctx, edited)), `key "ipam/catalog" { policy = "write" }`},
		"cluster makes a child pool":       {second(cluster.CreatePool(ctx, childDefinition)), `key "ipam/catalog" { policy = "write" }`},
		"delegate edits its parent":        {second(delegate.UpdatePool(ctx, edited)), `key_prefix "ipam/pools/" { policy = "write" }`},
		"cluster claims from another pool": {second(cluster.Claim(ctx, in(other.Name, site.Node("prod-eu")))), `key_prefix "ipam/ledgers/prod-2/" { policy = "write" }`},
		"cluster releases in another pool": {cluster.Release(ctx, foreign.Held()), `key_prefix "ipam/ledgers/prod-2/" { policy = "write" }`},
		"reader claims":                    {second(reader.Claim(ctx, site.Node("prod-eu"))), sessionRule},
		"reader releases":                  {reader.Release(ctx, own.Held()), sessionRule},
	} {
		if !errors.Is(refusal.err, model.ErrDenied) || !strings.Contains(require.Message(refusal.err), refusal.rule) {
			t.Errorf("%s: got %v, want a denial that names %s", what, refusal.err, refusal.rule)
		}
	}
	site.RequireClaims(t, reader, foreign.ID.String(), own.ID.String(), prefix.ID.String())

	child, err := delegate.CreatePool(ctx, childDefinition)
	require.NoError(t, err)
	inner := site.Claim(t, delegate, in(child.Name, site.Node("prod-eu")))
	require.NoError(t, errors.Join(delegate.Release(ctx, inner.Held()), delegate.DeletePool(ctx, child.Name, child.UID)))
	require.NoError(t, errors.Join(cluster.Release(ctx, prefix.Held()), cluster.Release(ctx, own.Held())))
	require.NoError(t, errors.Join(second(platform.UpdatePool(ctx, edited)), platform.DeletePool(ctx, prod.Name, prod.UID)))
	site.RequireClaims(t, reader, foreign.ID.String())
}

// Consul leaves out of most answers what a token may not read, and says nothing.
func TestHiddenKeysNeverShortenAnAnswer(t *testing.T) {
	t.Parallel()
	g := newGuarded(t)
	admin := g.service(g.Token)
	site.CreatePool(t, admin, "lan", "10.0.0.0/24")
	site.CreatePool(t, admin, "other", "10.1.0.0/24")
	grant := fillPages(t, admin, in("lan", site.Node("a")))
	site.Claim(t, admin, in("other", site.Node("a")))

	tokens := map[string]string{
		"no token":         "",
		"only definitions": g.token(`key_prefix "ipam/pools/" { policy = "read" }`),
		"only one ledger":  g.token(`key_prefix "ipam/ledgers/lan/" { policy = "write" }`, sessionRule),
	}
	for _, hidden := range []string{
		"catalog", "pools/", "pools/lan", "pools/other", "ledgers/", "ledgers/lan/", "ledgers/other/",
		"ledgers/lan/head", "ledgers/lan/pages/", "ledgers/lan/claims/", "ledgers/lan/owners/",
	} {
		tokens["all but "+hidden] = g.token(listRule, fmt.Sprintf(`key_prefix "ipam/%s" { policy = "deny" }`, hidden))
	}
	for what, read := range readsOf(grant) {
		want, err := read(t.Context(), admin)
		require.NoError(t, err)
		for name, token := range tokens {
			got, err := read(t.Context(), g.service(token))
			if namesRule := strings.Contains(require.Message(err), readRule) || strings.Contains(require.Message(err), listRule); !namesRule && (err != nil || !reflect.DeepEqual(got, want)) {
				t.Errorf("%s with %s: got %.200s, %v", what, name, fmt.Sprint(got), err)
			}
		}
	}
}

func TestTokensStayOutOfLogsErrorsAndState(t *testing.T) {
	t.Parallel()
	g := newGuarded(t)
	site.CreatePool(t, g.service(g.Token), "prod", "10.0.0.0/24")
	cluster, reader, blind := g.token(g.policy("cluster")), g.token(g.policy("reader")), g.token(sessionRule)
	const unknown = "5d0e7a3c-1b9f-4e62-8a47-c3f1d2b6e905"
	requireNoToken := func(t *testing.T, where, text string) {
		t.Helper()
		for _, token := range []string{cluster, reader, blind, unknown} {
			if strings.Contains(text, token) {
				t.Errorf("a token is in %s", where)
			}
		}
	}
	for token, message := range map[string]string{blind: readRule, unknown: "does not know the token"} {
		process := testenv.Start(t, site.Command(t, g.env(token), "list", "--verbose"))
		require.Error(t, process.Wait(), message)
		requireNoToken(t, "the command's output", process.Stdout()+process.Stderr())
	}

	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		log := filepath.Join(t.TempDir(), "trace.log")
		w := testenv.NewWorkspace(t, cli, "TF_LOG=TRACE", "TF_LOG_PATH="+log)
		use := func(token string, count int) {
			w.Configure(fmt.Sprintf(`
				provider "ipam" {
				  consul = {
				    address   = %q
				    token     = %q
				    ca_file   = %q
				    cert_file = %q
				    key_pem   = file(%q)
				  }
				}
				resource "ipam_node_ip" "node" {
				  count = %d
				  owner = "prod-eu"
				}`, g.URL(), token, g.TLS.CAFile, g.TLS.CertFile, g.TLS.KeyFile, count))
		}
		use(cluster, 1)
		w.Init()
		output := w.Apply()
		use(reader, 1)
		w.RequireEmptyPlan()
		for token, message := range map[string]string{reader: sessionRule, blind: readRule, unknown: "does not know the token"} {
			use(token, 2)
			failure := w.ApplyError()
			require.Text(t, failure, message)
			output += failure
		}
		requireNoToken(t, "the output", output)

		state, stateErr := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
		trace, traceErr := os.ReadFile(log)
		require.NoError(t, errors.Join(stateErr, traceErr))
		require.Text(t, string(state), `"held"`)
		requireNoToken(t, "the state", string(state))
		requireNoToken(t, "the log", string(trace))
		if !strings.Contains(string(trace), "committed") {
			t.Error("the log lacks the provider's own trace lines")
		}
	})
}

func TestClientWithoutACertificateIsRefused(t *testing.T) {
	t.Parallel()
	g := newGuarded(t)
	_, err := site.Open(t, connect.Settings{Consul: &connect.Consul{Address: g.URL(), Token: g.Token, CAFile: g.TLS.CAFile}}).List(t.Context(), model.Filter{})
	if !errors.Is(err, model.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
