package command_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestReleaseByNameLeavesTerraformsClaim(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 1)
	terraforms := s.List()
	s.ClaimNode("prod", "n0")
	r := s.Exits(0, "", "release", "--owner", "prod", "--name", "n0")
	require.Text(t, r.Stderr, terraforms[0].ID, "--yes")
	require.Equal(t, "claims", s.List(), terraforms)
	s.OK("release", "--owner", "prod", "--name", "n0", "--yes")
	s.RequireNames()
}

func TestAnImportedClaimIsNoLongerReconciled(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.0/24").ClaimNode("prod", "db")
		s.ClaimNode("prod", "gone")
		s.State("prod", fmt.Sprintf(`
resource "ipam_node_ip" "db" { name = "db" }
import {
  to = ipam_node_ip.db
  id = %q
}`, s.List("--name", "db")[0].ID)).Apply()
		s.Advance(2 * time.Hour)
		s.OK(reconcile("--live-command", "true", "--allow-empty")...)
		s.RequireNames("db")
	})
}

func TestReconcileRefusesToFreeALargeShare(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	for i := range 8 {
		s.ClaimNode("prod", fmt.Sprint("w", i))
	}
	s.Advance(2 * time.Hour)
	cutShort := []string{"--live-command", "echo w0; echo Unauthorized"}
	s.Exits(1, "--max", reconcile(cutShort...)...)
	s.Exits(1, "--max", reconcile(append(cutShort, "--max", "6")...)...)
	require.Equal(t, "claims after the refusals", len(s.List()), 8)
	s.OK(reconcile("--live-command", "printf 'w%s\n' 0 1 2 3 4")...)
	require.Equal(t, "claims after three were freed", len(s.List()), 5)
	s.OK(reconcile(append(cutShort, "--max", "4")...)...)
	s.RequireNames("w0")
}

func TestOnlyRenewShortensALease(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24")
	left := func() time.Duration { return time.Until(s.Claims(model.Filter{})[0].ExpiresAt).Round(time.Hour) }
	s.ClaimNode("prod", "a", "--ttl", "1h")
	s.OK("renew", "--owner", "prod", "--ttl", "7d")
	s.ClaimNode("prod", "a", "--ttl", "1h")
	require.Equal(t, "the lease after the repeated claim", left(), 7*24*time.Hour)
	s.OK("renew", "--owner", "prod", "--ttl", "2h")
	require.Equal(t, "the lease after renew", left(), 2*time.Hour)
}

func TestAPoolThatIsClosedOrDamagedStopsNoRenewalElsewhere(t *testing.T) {
	t.Parallel()
	export := site.Saved(t, "export.jsonl", site.New(t).Pool("broken", "10.1.0.0/24").Fill("broken", "prod", 150).OK("export"))
	for name, breakPool := range map[string]func(*site.Site){
		"closed": func(s *site.Site) {
			var commits atomic.Int32
			s.StallAt(func(r testenv.Request) bool { return isCommit(r) && commits.Add(1) == 3 }, "import", export).Close()
		},
		"damaged": func(s *site.Site) {
			hand{Site: s.Pool("broken", "10.1.0.0/24").Fill("broken", "prod", 1)}.put("ledgers/broken/head", "{")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := site.New(t).Pool("lan", "10.0.0.0/24")
			s.ClaimNode("prod", "a", "--ttl", "4h")
			breakPool(s)
			s.Advance(3 * time.Hour)
			require.Text(t, site.Finish(s.Start("renew", "--owner", "prod")).Stderr, "broken")
			s.Advance(90 * time.Minute)
			require.Equal(t, "the status", s.List("--pool", "lan")[0].Status, "held")
		})
	}
}

func TestOneNameRacingIntoTwoPoolsMakesOneClaim(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("a", "10.0.0.0/24").Pool("b", "10.0.1.0/24")
	into := func(pool string) []string { return strings.Fields("claim node --owner prod --name n --pool " + pool) }
	slow := s.StallAt(isCommit, into("a")...)
	s.OK(into("b")...)
	slow.Resume()
	site.Finish(slow.Process).Require(t, 1, "differs")
	s.RequireNames("n")
	s.OK("check")
}

func TestTheCommandGetsWhatTerraformRetainedInALaterPool(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("first", "10.0.0.0/24").Pool("second", "10.0.1.0/24")
	request := site.Node("prod")
	request.Pool, request.Name, request.Retain = "second", "db", model.Duration(time.Hour)
	retained := site.Claim(t, s.Core, request)
	require.NoError(t, s.Core.Release(t.Context(), retained.Held()))
	require.Equal(t, "the address", s.ClaimNode("prod", "db", "--retain", "1h"), retained.Addresses()[0])
}
