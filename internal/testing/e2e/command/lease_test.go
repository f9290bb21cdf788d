package command_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestGCFreesNinetyNineOfAHundred(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t).Pool("lan", "10.0.0.1-10.0.0.100")
		thrownAway := testenv.NewWorkspace(t, cli, s.Env()...)
		thrownAway.Configure(`
resource "ipam_node_ip" "n" {
  count = 100
  owner = "ci"
  name  = "n${count.index}"
  ttl   = count.index == 0 ? null : "1h"
}`)
		thrownAway.Init()
		thrownAway.Apply()
		require.Equal(t, "freed before expiry", s.OK("gc", "--yes", "--json"), "[]\n")

		s.Advance(61 * time.Minute)
		s.Exits(3, "99 of them past their lease", "claim", "node", "--owner", "ci", "--name", "more")
		require.Equal(t, "shown", len(require.JSON[[]site.Listed](t, s.OK("gc", "--json"))), 99)
		require.Equal(t, "held after the preview", len(s.List()), 100)
		require.Equal(t, "freed", len(require.JSON[[]site.Listed](t, s.OK("gc", "--yes", "--json"))), 99)
		s.RequireNames("n0")
		s.OK("check")
	})
}

func TestLeaseRunsOnTheStoresClock(t *testing.T) {
	t.Parallel()
	for _, offset := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		s := site.New(t).Pool("lan", "10.0.0.0/24")
		s.Advance(offset)
		s.ClaimNode("prod", "leased", "--ttl", "1h")
		s.ClaimNode("prod", "lasting")
		after := func(wait time.Duration, want string) {
			t.Helper()
			s.Advance(wait)
			claims := s.List()
			require.Equal(t, fmt.Sprint("statuses with the store at ", offset), claims[0].Status+" "+claims[1].Status, "held "+want)
		}
		after(0, "held")
		s.OK("gc", "--yes")
		after(40*time.Minute, "expiring")
		after(40*time.Minute, "expired")
		require.Equal(t, "renewed", site.Names(require.JSON[[]site.Listed](t, s.OK("renew", "--owner", "prod", "--ttl", "3d", "--json"))), []string{"leased"})
		after(24*time.Hour, "held")
		after(72*time.Hour, "expired")
		s.OK("gc", "--yes")
		s.RequireNames("lasting")
		s.Exits(0, "no lease", "renew", "--owner", "prod")
		s.Exits(1, "no lease to renew", "renew", "--owner", "nobody")
	}
}

func TestFullPoolReclaimsOnlyExpiredClaims(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.1-10.0.0.2", func(d *model.Definition) { d.ReclaimExpired = true })
	expired := s.ClaimNode("old", "a", "--ttl", "1h")
	s.ClaimNode("old", "b", "--ttl", "1d")
	s.Advance(2 * time.Hour)
	require.Equal(t, "the reclaimed address", s.ClaimNode("new", "c"), expired)
	s.Exits(3, "no ips available", "claim", "node", "--owner", "new", "--name", "d")
	s.RequireNames("b", "c")
}

func TestRelease(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	for _, name := range []string{"a", "b", "c"} {
		s.ClaimNode("prod", name)
	}
	s.ClaimNode("other", "a")
	s.Exits(0, "Would free 3 claims", "release", "--owner", "prod")
	s.RequireNames("a", "a", "b", "c")
	for range 2 {
		s.OK("release", "--owner", "prod", "--name", "a")
	}
	id := s.List("--name", "b")[0].ID
	s.Exits(1, "pool not found", "release", id, "lna:k3j4h5g6f7d2s3a4")
	s.RequireNames("a", "b", "c")
	s.Exits(0, "Freed 1 claim", "release", id, id)
	s.Exits(0, "already gone", "release", id)
	s.OK("release", "--owner", "prod", "--yes")
	require.Equal(t, "owners left", site.Owners(s.List()), []string{"other"})
}

func TestPrefixOutlastsWhatLiesInIt(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("site", "10.0.0.0/16")
	prefix := require.JSON[site.Listed](t, s.OK(strings.Fields("claim prefix --owner prod --name block --prefix-length 24 --ttl 1h --json")...))
	s.Pool("child", prefix.Addresses[0], func(d *model.Definition) { require.NoError(t, d.Parent.UnmarshalText([]byte(prefix.ID))) })
	s.ClaimNode("prod", "own", "--pool", "child")
	s.ClaimNode("guest", "foreign", "--pool", "child")
	s.Advance(2 * time.Hour)

	s.Exits(0, "stays as long as it has a child pool", "gc")
	s.Exits(0, "still has the child pool child", "gc", "--yes")
	s.Exits(1, "guest", "release", "--owner", "prod", "--yes")
	s.RequireNames("block", "foreign")

	s.OK("release", "--owner", "guest", "--yes")
	s.OK("release", "--owner", "prod", "--yes")
	s.RequireNames()
	s.Exits(0, "Checked 1 pool and 0 claims", "check")
}
