package command_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// autoscaled returns a site whose owner "prod" has had the nodes w1, w2 and w3 for two hours.
func autoscaled(t *testing.T, storeAhead time.Duration) *site {
	s := newSite(t).pool("lan", "10.0.0.0/24, fd00::/64")
	s.advance(storeAhead)
	s.claimNode("prod", "w1")
	s.claimNode("prod", "w2", "--family", "ipv4,ipv6")
	s.claimNode("prod", "w3")
	s.advance(2 * time.Hour)
	return s
}

func reconcile(flags ...string) []string {
	return append([]string{"reconcile", "--owner", "prod", "--yes"}, flags...)
}

func TestReconcileFreesOnlyWhatIsGone(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	s.claimNode("other", "foreign")
	s.ok("claim", "vip", "--owner", "prod", "--name", "vip")
	_, err := s.core().Claim(t.Context(), model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: "prod", Name: "terraform"}})
	must(t, err)
	s.advance(time.Hour)
	s.claimNode("prod", "booting")

	clean := saved(t, "clean.txt", "w1\nfd00::1\n")
	asSaved := saved(t, "saved.txt", "\ufeff# machines\r\n\r\n  W1.example.com \t# first\r\nFD00:0:0:0:0:0:0:0001/64")
	for _, path := range []string{clean, asSaved} {
		shown := s.fails(0, "2 live, 1 missing, 1 too recent", "reconcile", "--owner", "prod", "--live", path, "--json")
		requireEqual(t, "shown", names(decode[[]claim](t, shown.stdout)), []string{"w3"})
	}
	requireEqual(t, "claims after the previews", len(s.list()), 7)
	s.ok(reconcile("--live", asSaved)...)
	s.requireNames("booting", "foreign", "terraform", "vip", "w1", "w2")
}

func TestReconcileRefusesADoubtfulInventory(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	future := saved(t, "future.txt", "w1\n")
	must(t, os.Chtimes(future, time.Time{}, time.Now().Add(24*time.Hour)))
	table := saved(t, "table.txt", "w1\n\nw2   running   10.0.0.2\n")
	for want, flags := range map[string][]string{
		"Line 3 of " + table:  {"--live", table},
		"--allow-empty":       {"--live", saved(t, "empty.txt", "")},
		"No machine in":       {"--live", saved(t, "other.txt", "db1\ndb2\n")},
		"in the future":       {"--live", future},
		"no such file":        {"--live", table + ".missing"},
		"exit status 7":       {"--live-command", "echo w1; exit 7"},
		"exit status 8":       {"--live-command", "(echo w1; exit 8) | sort"},
		"exit status 9":       {"--live-command", "(exit 9); echo w1"},
		"did not end within":  {"--live-command", "echo w1; sleep 600 | cat", "--live-timeout", "300ms"},
		"which is the limit.": {"--live-command", "yes w1"},
	} {
		s.fails(1, want, reconcile(flags...)...)
	}
	piped := s.command(reconcile("--live", "-")...)
	piped.Stdin = strings.NewReader("w1\n")
	finish(testenv.Start(t, piped)).require(t, 2, "--live-command")
	s.requireNames("w1", "w2", "w3")

	s.ok(reconcile("--live-command", "true", "--allow-empty")...)
	s.requireNames()
}

func TestInventoryIsDatedOnTheStoresClock(t *testing.T) {
	t.Parallel()
	for _, storeAhead := range []time.Duration{-24 * time.Hour, 0, 24 * time.Hour} {
		t.Run(fmt.Sprint(storeAhead), func(t *testing.T) {
			t.Parallel()
			s := autoscaled(t, storeAhead)
			s.claimNode("prod", "before-the-file")
			s.advance(time.Hour)
			s.claimNode("prod", "after-the-file")
			s.advance(time.Hour)
			s.claimNode("prod", "new")
			path := saved(t, "live.txt", "w1\n")
			must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-100*time.Minute)))

			s.ok(reconcile("--live", path)...)
			s.requireNames("after-the-file", "before-the-file", "new", "w1")
			s.ok(reconcile("--live-command", "echo w1")...)
			s.requireNames("new", "w1")
		})
	}
}

func TestClaimDuringTheInventoryIsSpared(t *testing.T) {
	t.Parallel()
	s := autoscaled(t, 0)
	claimOf := func(name string) string {
		return fmt.Sprintf("'%s' claim node --owner prod --name %s >&2; ", testenv.Binary(t), name)
	}
	s.ok(reconcile("--min-age", "0", "--live-command", "echo w1; "+claimOf("new")+claimOf("w3"))...)
	s.requireNames("new", "w1", "w3")
}
