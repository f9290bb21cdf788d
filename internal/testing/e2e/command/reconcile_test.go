package command_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// autoscaled returns a site whose owner "prod" has had the nodes w1, w2 and w3 for two hours.
func autoscaled(t *testing.T, storeAhead time.Duration) *site.Site {
	s := site.New(t).Pool("lan", "10.0.0.0/24, fd00::/64")
	s.Advance(storeAhead)
	s.ClaimNode("prod", "w1")
	s.ClaimNode("prod", "w2", "--family", "ipv4,ipv6")
	s.ClaimNode("prod", "w3")
	s.Advance(2 * time.Hour)
	return s
}

func reconcile(flags ...string) []string {
	return append([]string{"reconcile", "--owner", "prod", "--yes"}, flags...)
}

func TestReconcileFreesOnlyWhatIsGone(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	s.ClaimNode("other", "foreign")
	s.OK("claim", "vip", "--owner", "prod", "--name", "vip")
	_, err := s.Core.Claim(t.Context(), model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: "prod", Name: "terraform"}})
	require.NoError(t, err)
	s.Advance(time.Hour)
	s.ClaimNode("prod", "booting")

	clean := site.Saved(t, "clean.txt", "w1\nfd00::1\n")
	asSaved := site.Saved(t, "saved.txt", "\ufeff# machines\r\n\r\n  W1.example.com \t# first\r\nFD00:0:0:0:0:0:0:0001/64")
	for _, path := range []string{clean, asSaved} {
		shown := s.Exits(0, "2 live, 1 missing, 1 too recent", "reconcile", "--owner", "prod", "--live", path, "--json")
		require.Equal(t, "shown", site.Names(require.JSON[[]site.Listed](t, shown.Stdout)), []string{"w3"})
	}
	require.Equal(t, "claims after the previews", len(s.List()), 7)
	s.OK(reconcile("--live", asSaved)...)
	s.RequireNames("booting", "foreign", "terraform", "vip", "w1", "w2")
}

func TestReconcileRefusesADoubtfulInventory(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	future := site.Saved(t, "future.txt", "w1\n")
	require.NoError(t, os.Chtimes(future, time.Time{}, time.Now().Add(24*time.Hour)))
	table := site.Saved(t, "table.txt", "w1\n\nw2   running   10.0.0.2\n")
	for want, flags := range map[string][]string{
		"Line 3 of " + table:  {"--live", table},
		"--allow-empty":       {"--live", site.Saved(t, "empty.txt", "")},
		"No machine in":       {"--live", site.Saved(t, "other.txt", "db1\ndb2\n")},
		"in the future":       {"--live", future},
		"no such file":        {"--live", table + ".missing"},
		"exit status 7":       {"--live-command", "echo w1; exit 7"},
		"exit status 8":       {"--live-command", "(echo w1; exit 8) | sort"},
		"exit status 9":       {"--live-command", "(exit 9); echo w1"},
		"did not end within":  {"--live-command", "echo w1; sleep 600 | cat", "--live-timeout", "300ms"},
		"which is the limit.": {"--live-command", "yes w1"},
	} {
		s.Exits(1, want, reconcile(flags...)...)
	}
	piped := s.Command(reconcile("--live", "-")...)
	piped.Stdin = strings.NewReader("w1\n")
	site.Run(t, piped).Require(t, 2, "--live-command")
	s.RequireNames("w1", "w2", "w3")

	s.OK(reconcile("--live-command", "true", "--allow-empty")...)
	s.RequireNames()
}

func TestInventoryIsDatedOnTheStoresClock(t *testing.T) {
	t.Parallel()
	for _, storeAhead := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		t.Run(fmt.Sprint(storeAhead), func(t *testing.T) {
			t.Parallel()
			s := autoscaled(t, storeAhead)
			s.ClaimNode("prod", "before-the-file")
			s.Advance(time.Hour)
			s.ClaimNode("prod", "after-the-file")
			s.Advance(time.Hour)
			s.ClaimNode("prod", "new")
			path := site.Saved(t, "live.txt", "w1\n")
			require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-100*time.Minute)))

			s.OK(reconcile("--live", path)...)
			s.RequireNames("after-the-file", "before-the-file", "new", "w1")
			s.OK(reconcile("--live-command", "echo w1")...)
			s.RequireNames("new", "w1")
		})
	}
}

func TestClaimDuringTheInventoryIsSpared(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	claimOf := func(name string) string {
		return fmt.Sprintf("'%s' claim node --owner prod --name %s >&2; ", testenv.Binary(t), name)
	}
	s.OK(reconcile("--min-age", "0", "--live-command", "echo w1; "+claimOf("new")+claimOf("w3"))...)
	s.RequireNames("new", "w1", "w3")
}
