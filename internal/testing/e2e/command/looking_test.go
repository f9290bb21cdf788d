package command_test

import (
	"encoding/csv"
	"fmt"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func TestHistoryAndWhoisAt(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.ExtraEnv = []string{"IPAM_ACTOR==ops", "TZ=Asia/Tokyo"}
		s.Pool("lan", "10.0.0.0/24")
		// Each step takes two hours, and returns a time in its middle.
		step := func(args ...string) time.Time {
			s.OK(args...)
			s.Advance(2 * time.Hour)
			return s.Clock.Now().Add(-time.Hour)
		}
		red := step("claim", "node", "--owner", "red", "--name", "a", "--address", "10.0.0.7")
		nobody := step("release", "--owner", "red", "--name", "a")
		blue := step("claim", "node", "--owner", "blue", "--name", "b", "--address", "10.0.0.7")
		step("claim", "node", "--owner", "blue", "--name", "c")

		inTokyo := red.In(time.FixedZone("", 9*3600)).Format("2006-01-02 15:04")
		require.Text(t, s.OK("whois", "10.0.0.7", "--at", inTokyo), inTokyo+":00 +09:00", "Owner red", "claimed by =ops, via command")
		require.Text(t, s.OK("whois", "10.0.0.7", "--at", blue.Format(time.RFC3339)), "Owner blue")
		require.Equal(t, "a free address", s.Exits(0, "No claim held 10.0.0.7", "whois", "10.0.0.7", "--at", nobody.Format(time.RFC3339), "--json").Stdout, "[]\n")
		require.Equal(t, "before the history", s.Exits(1, "begins at", "whois", "10.0.0.7", "--at", "9d").Stdout, "")

		for flags, want := range map[string]string{
			"":                                       "[{pool_created } {claimed a} {released a} {claimed b} {claimed c}]",
			"10.0.0.7 --pool lan":                    "[{claimed a} {released a} {claimed b}]",
			"--owner blue --name c":                  "[{claimed c}]",
			"--since " + nobody.Format(time.RFC3339): "[{claimed b} {claimed c}]",
			"--limit 1":                              "[{claimed c}]",
		} {
			events := require.JSON[[]struct{ Action, Name string }](t, s.OK(strings.Fields("history --json "+flags)...))
			require.Equal(t, "history "+flags, fmt.Sprint(events), want)
		}
		require.Text(t, s.OK("history", "--owner", "red"), "released 10.0.0.7 a red lan command =ops")
		rows := require.Must(csv.NewReader(strings.NewReader(s.OK("history", "--name", "b", "--csv"))).ReadAll())
		require.Equal(t, "the row", rows[1][4:], []string{"node", "blue", "b", "", "10.0.0.7", "command", "'=ops"})
	})
}

func TestWhoisSaysWhatAnUnheldAddressIs(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24", func(d *model.Definition) {
		d.Exclude, d.ReuseDelay = require.Must(addrs.ParseRanges("10.0.0.9")), model.Duration(time.Hour)
		d.Subnets = []model.Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: netip.MustParseAddr("10.0.0.1")}}
	})
	for _, name := range []string{"2", "3"} {
		s.Advance(2 * time.Hour)
		s.ClaimNode("o", name)
		s.OK("release", "--owner", "o", "--name", name)
	}
	for address, want := range map[string]string{
		"10.0.0.0": "network or broadcast", "10.0.0.1": "a gateway of", "10.0.0.2": "resting", "10.0.0.3": "cooling",
		"10.0.0.4": `is free in pool "lan".`, "10.0.0.9": "excluded from", "10.1.0.1": "in no pool",
	} {
		require.Equal(t, "stdout for "+address, s.Exits(0, want, "whois", address).Stdout, "")
	}
}

func TestTreeQuotasAndGroups(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("site", "10.0.0.0/16")
	cut := func(name, parent string, length int, quotas ...model.Quota) {
		block := site.Claim(t, s.Core, model.Request{Pool: parent, PrefixLength: length, Spec: model.Spec{Kind: model.KindPrefix, Owner: "net"}})
		s.Pool(name, block.Blocks[0].String(), func(d *model.Definition) { d.Parent, d.Quotas = block.ID, quotas })
	}
	cut("east", "site", 20)
	cut("west", "site", 20)
	cut("ci", "east", 24, model.Quota{Owners: "ci-*", Each: new(addrs.CountOf(2)), Total: new(addrs.CountOf(8))})
	site.Claim(t, s.Core, model.Request{Pool: "ci", Nodes: []string{"n1", "n2"}, Spec: model.Spec{Kind: model.KindNodeGroup, Owner: "ci-1", Name: "workers"}})
	s.Exits(3, "quota", "claim", "node", "--pool", "ci", "--owner", "ci-1", "--name", "third")

	table := s.OK("pools")
	for i, start := range []string{"site ", "├─ east ", "│  └─ ci ", "└─ west "} {
		if !strings.HasPrefix(strings.Split(table, "\n")[i+1], start) {
			t.Errorf("want row %d to start with %q:\n%s", i+1, start, table)
		}
	}
	require.Text(t, table, "ci ci-* 8 total ███········· 25% 2", "ci ci-* 2 each ████████████ full 2 ci-1")
	require.Text(t, s.OK("pools", "--json"), `"quotas":[{"owners":"ci-*","each":2,"total":8,"used":2}]`)
	require.Equal(t, "within", site.Names(s.List("--owners", "ci-*", "--within", "10.0.0.2-10.0.0.9")), []string{"n2"})
	require.Text(t, s.OK("list", "--name", "workers", "--json"), `"name":"n1"`, `"group":"workers"`)
	s.Exits(0, "taken out of the group", "release", "--owner", "ci-1", "--name", "n1", "--yes")
	s.Exits(0, "Would free 2 claims", "release", "--owners", "ci-*", "--name", "workers")
	s.Exits(0, "Freed 2 claims", "release", "--owners", "ci-*", "--yes")
}

func TestAReleaseThatIsRunTwiceKeepsARetainedClaim(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24")
	address := s.ClaimNode("o", "db", "--retain", "30d")
	s.Exits(0, "waits for its name", "release", "--owner", "o", "--name", "db")
	s.Exits(0, "Add --yes", "release", "--owner", "o", "--name", "db")
	require.Equal(t, "the status", s.List()[0].Status, "retained")
	require.Text(t, s.OK("map", "lan"), "= retained 1")
	require.Equal(t, "the address", s.ClaimNode("o", "db", "--retain", "30d"), address)
	s.OK("release", "--owner", "o", "--name", "db")
	s.OK("release", "--owner", "o", "--name", "db", "--yes")
	s.RequireNames()
}

func TestADamagedPoolIsNamedAndTheOthersGoOn(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24").Pool("wan", "10.1.0.0/24")
	s.ClaimNode("o", "n", "--pool", "lan", "--ttl", "1h")
	_, err := s.Agent.Client().KV().Put(&api.KVPair{Key: s.Prefix + "/ledgers/wan/head", Value: []byte("{")}, nil)
	require.NoError(t, err)
	for _, line := range []string{"list", "pools", "history", "renew --owner o", "release --owner o --name n"} {
		require.Text(t, s.Exits(1, `Passed over pool "wan", which is damaged`, strings.Fields(line)...).Stdout, "lan")
	}
	require.Text(t, s.OK("pools", "--prometheus"), `ipam_pool_readable{pool="wan"} 0`, `ipam_pool_claims{pool="lan"} 0`)
}

func TestRecoverShowsWhoHasComeBack(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24").Fill("lan", "quiet", 1)
	s.ClaimNode("hooks", "w1")
	s.Exits(0, "No pool is recovering", "recover")
	s.Exits(0, "1 pool will pick nothing", "recover", "--start")
	s.ClaimNode("hooks", "w2", "--restore", "10.0.0.9")
	require.Text(t, s.Exits(1, "under way", "recover").Stdout, "Have come back hooks Not heard from quiet")
	s.Exits(1, "add --yes", "recover", "--finish")
	require.Text(t, s.OK("pools"), "lan (recovering)")
	s.Exits(0, "opened 1 pool", "recover", "--finish", "--yes")
	s.ExtraEnv = []string{"IPAM_WITNESSES=off"}
	s.Exits(0, "with witnesses off", "check")
}
