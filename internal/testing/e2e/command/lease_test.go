package command_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestGCFreesNinetyNineOfAHundred(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := newSite(t).pool("lan", "10.0.0.1-10.0.0.100")
		thrownAway := testenv.NewWorkspace(t, cli, s.env()...)
		thrownAway.Configure(`
resource "ipam_node_ip" "n" {
  count = 100
  owner = "ci"
  name  = "n${count.index}"
  ttl   = count.index == 0 ? null : "1h"
}`)
		thrownAway.Init()
		thrownAway.Apply()
		requireEqual(t, "freed before expiry", s.ok("gc", "--yes", "--json"), "[]\n")

		s.advance(61 * time.Minute)
		s.fails(3, "99 of them past their lease", "claim", "node", "--owner", "ci", "--name", "more")
		requireEqual(t, "shown", len(decode[[]claim](t, s.ok("gc", "--json"))), 99)
		requireEqual(t, "held after the preview", len(s.list()), 100)
		requireEqual(t, "freed", len(decode[[]claim](t, s.ok("gc", "--yes", "--json"))), 99)
		s.requireNames("n0")
		s.ok("check")
	})
}

func TestLeaseRunsOnTheStoresClock(t *testing.T) {
	t.Parallel()
	for _, offset := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		s := newSite(t).pool("lan", "10.0.0.0/24")
		s.advance(offset)
		s.claimNode("prod", "leased", "--ttl", "1h")
		s.claimNode("prod", "lasting")
		after := func(wait time.Duration, want string) {
			t.Helper()
			s.advance(wait)
			claims := s.list()
			requireEqual(t, fmt.Sprint("statuses with the store at ", offset), claims[0].Status+" "+claims[1].Status, "held "+want)
		}
		after(0, "held")
		s.ok("gc", "--yes")
		after(40*time.Minute, "expiring")
		after(40*time.Minute, "expired")
		requireEqual(t, "renewed", names(decode[[]claim](t, s.ok("renew", "--owner", "prod", "--ttl", "3d", "--json"))), []string{"leased"})
		after(24*time.Hour, "held")
		after(72*time.Hour, "expired")
		s.ok("gc", "--yes")
		s.requireNames("lasting")
		s.fails(0, "no lease", "renew", "--owner", "prod")
		s.fails(1, "no lease to renew", "renew", "--owner", "nobody")
	}
}

func TestFullPoolReclaimsOnlyExpiredClaims(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("lan", "10.0.0.1-10.0.0.2", func(d *model.Definition) { d.ReclaimExpired = true })
	expired := s.claimNode("old", "a", "--ttl", "1h")
	s.claimNode("old", "b", "--ttl", "1d")
	s.advance(2 * time.Hour)
	requireEqual(t, "the reclaimed address", s.claimNode("new", "c"), expired)
	s.fails(3, "no ips available", "claim", "node", "--owner", "new", "--name", "d")
	s.requireNames("b", "c")
}

func TestRelease(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("lan", "10.0.0.0/24")
	for _, name := range []string{"a", "b", "c"} {
		s.claimNode("prod", name)
	}
	s.claimNode("other", "a")
	s.fails(0, "Would free 3 claims", "release", "--owner", "prod")
	s.requireNames("a", "a", "b", "c")
	for range 2 {
		s.ok("release", "--owner", "prod", "--name", "a")
	}
	id := s.list("--name", "b")[0].ID
	s.fails(1, "pool not found", "release", id, "lna:k3j4h5g6f7d2s3a4")
	s.requireNames("a", "b", "c")
	s.fails(0, "Freed 1 claim", "release", id, id)
	s.fails(0, "already gone", "release", id)
	s.ok("release", "--owner", "prod", "--yes")
	requireEqual(t, "owners left", owners(s.list()), []string{"other"})
}

func TestPrefixOutlastsWhatLiesInIt(t *testing.T) {
	t.Parallel()
	s := newSite(t).pool("site", "10.0.0.0/16")
	prefix := decode[claim](t, s.ok(strings.Fields("claim prefix --owner prod --name block --prefix-length 24 --ttl 1h --json")...))
	s.pool("child", prefix.Addresses[0], func(d *model.Definition) { must(t, d.Parent.UnmarshalText([]byte(prefix.ID))) })
	s.claimNode("prod", "own", "--pool", "child")
	s.claimNode("guest", "foreign", "--pool", "child")
	s.advance(2 * time.Hour)

	s.fails(0, "stays as long as it has a child pool", "gc")
	s.fails(0, "still has the child pool child", "gc", "--yes")
	s.fails(1, "guest", "release", "--owner", "prod", "--yes")
	s.requireNames("block", "foreign")

	s.ok("release", "--owner", "guest", "--yes")
	s.ok("release", "--owner", "prod", "--yes")
	s.requireNames()
	s.fails(0, "Checked 1 pool and 0 claims", "check")
}
