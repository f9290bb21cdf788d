package command_test

import (
	"net/netip"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestTwelveProcessesClaimOneName(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("first", "10.0.0.1").Pool("second", "10.0.1.0/24")
	// The first name fills the first pool, so its racers could spill into the second.
	for _, name := range []string{"a", "b"} {
		// Nobody writes until all twelve have read.
		var arrived atomic.Int32
		together := make(chan struct{})
		gated := s.Via(func(r testenv.Request) testenv.Action {
			if !isFirstWrite(r) {
				return testenv.Pass()
			}
			if arrived.Add(1) == 12 {
				close(together)
			}
			return testenv.HoldRequest(together)
		})
		var racers []*testenv.Process
		for range 12 {
			racers = append(racers, gated.Start("claim", "node", "--owner", "prod", "--name", name))
		}
		answers := map[string]int{}
		for _, racer := range racers {
			answers[site.Finish(racer).Require(t, 0, "").Stdout]++
		}
		held := s.List("--name", name)
		require.Equal(t, "claims of that name", len(held), 1)
		require.Equal(t, "answers", answers, map[string]int{held[0].Addresses[0] + "\n": 12})
	}
	s.OK("check")
}

// isFirstWrite matches the making of a session, which comes before a process's first lock.
func isFirstWrite(r testenv.Request) bool { return r.Path == "/v1/session/create" }

func TestClaimOfEachKind(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24, fd00::/64", func(d *model.Definition) {
		d.Subnets = []model.Subnet{{
			CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: netip.MustParseAddr("10.0.0.1"),
			DNSServers: []netip.Addr{netip.MustParseAddr("10.0.0.2")}, Labels: model.Labels{"vlan": "7"},
		}}
	})
	for _, c := range []struct{ args, plain, fields string }{
		{"node --name n", "10.0.0.3", `{"address_cidr": "10.0.0.3/24", "prefix_length": 24, "gateway": "10.0.0.1",
			"dns_servers": ["10.0.0.2"], "subnet_labels": {"vlan": "7"}, "ipv6": null, "expires_at": null}`},
		{"node --name asked --address 10.0.0.99", "10.0.0.99", `{"address": "10.0.0.99"}`},
		{"VIP --name v --family ipv6,ipv4 --port 443", "fd00::1 10.0.0.4", `{"url": "https://[fd00::1]:443", "prefix_length": 64, "gateway": null}`},
		{"vip-set --name s --size 2 --contiguous --within 10.0.0.50-60", "10.0.0.50 10.0.0.51",
			`{"host_cidrs": ["10.0.0.50/32", "10.0.0.51/32"], "ranges": ["10.0.0.50-10.0.0.50", "10.0.0.51-10.0.0.51"]}`},
		{"prefix --name p --cidr 10.0.0.128/28", "10.0.0.128/28", `{"prefix_length": 28, "first_address": "10.0.0.128", "last_address": "10.0.0.143"}`},
	} {
		args := strings.Fields("claim " + c.args + " --owner prod")
		require.Equal(t, c.args, strings.Fields(s.OK(args...)), strings.Fields(c.plain))
		got := require.JSON[map[string]any](t, s.OK(append(args, "--json")...))
		for field, want := range require.JSON[map[string]any](t, c.fields) {
			value, present := got[field]
			require.Equal(t, c.args+": "+field, []any{value, present}, []any{want, true})
		}
	}
	s.Exits(1, "differs from this request in: address", "claim", "node", "--owner", "prod", "--name", "n", "--address", "10.0.0.77")
	require.Text(t, s.OK("whois", "10.0.0.130/24"), "10.0.0.128/28")
	require.Equal(t, "holders of a free address", s.OK("whois", "10.0.0.200", "--json"), "[]\n")
	s.RequireNames("asked", "n", "p", "s", "v")
}

func TestFullPoolExitsWithThree(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.1")
	s.ClaimNode("prod", "a")
	full := s.Exits(3, "ipam: no ips available\nPool \"lan\"", "claim", "node", "--owner", "prod", "--name", "b")
	require.Equal(t, "stdout", full.Stdout, "")
	s.Exits(1, "Its pools are: lan", "claim", "node", "--owner", "prod", "--name", "b", "--pool", "lna")
}

func TestRestoreIntoFrozenPool(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24, fd00::/64", func(d *model.Definition) { d.Frozen = true })
	s.Exits(1, "frozen", "claim", "node", "--owner", "prod", "--name", "a", "--address", "10.0.0.9")
	for range 2 {
		require.Equal(t, "restored", s.ClaimNode("prod", "a", "--restore", "10.0.0.9, FD00::9"), "10.0.0.9\nfd00::9")
	}
	s.Exits(1, "already held", "claim", "node", "--owner", "prod", "--name", "b", "--restore", "10.0.0.9")
	require.Equal(t, "the hook's own request", s.ClaimNode("prod", "a"), "10.0.0.9\nfd00::9")
}

func TestColdClaimTakesEightRequests(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	s.ClaimNode("prod", "a")
	counted := s.Via(nil)
	counted.ClaimNode("prod", "b", "--env")
	if n := counted.Proxy.Requests(); n > 8 {
		t.Fatalf("a cold claim took %d requests", n)
	}
}

func TestInterruptEndsTheSession(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	var ended atomic.Bool
	process := s.StallAt(func(r testenv.Request) bool {
		if strings.HasPrefix(r.Path, "/v1/session/destroy/") {
			ended.Store(true)
		}
		return strings.Contains(string(r.Body), `"lock"`)
	}, "claim", "node", "--owner", "prod", "--name", "a")
	require.NoError(t, process.Signal(syscall.SIGINT))
	site.Finish(process.Process).Require(t, 1, "interrupted")
	process.Resume()
	require.Equal(t, "the session was destroyed", ended.Load(), true)
	s.RequireNames()
}

func TestTokenComesFromAFile(t *testing.T) {
	t.Parallel()
	agent := testenv.Consul(t, testenv.WithACLs())
	s := site.On(t, agent, "ipam")
	s.Exits(1, "permission denied", "pools")
	s.OK("pools", "--consul-token-file", site.Saved(t, "token", agent.Token+"\r\n"))
	for _, args := range [][]string{{"pools", "--consul-token-file", agent.Token}, {"pools", "--consul-token=" + agent.Token}} {
		if r := s.Exits(2, "--consul-token", args...); strings.Contains(r.Stderr, agent.Token) {
			t.Fatalf("the token was printed:\n%s", r.Stderr)
		}
	}
}
