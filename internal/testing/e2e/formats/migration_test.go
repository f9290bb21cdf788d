package formats_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func claimInPaged(name string) []string {
	return strings.Fields("claim node --owner new --pool paged --namespace lab --name " + name)
}

// requireOnlyAdded checks that a store is sound and not recovering, and has kept all its claims.
func requireOnlyAdded(s *site.Site, before []site.Listed) (added []site.Listed) {
	s.T.Helper()
	isNew := func(c site.Listed) bool { return c.Owner == "new" }
	require.Equal(s.T, "the old claims", slices.DeleteFunc(s.List(), isNew), before)
	s.OK("check")
	s.OK("recover")
	return s.List("--owner", "new")
}

func TestOnlyAWriteMigratesAndOnlyItsOwnPool(t *testing.T) {
	t.Parallel()
	s := format1.inConsul(t)
	before := s.Keys()
	for _, command := range []string{"pools", "list", "map lan", "whois 10.20.0.60", "history", "check", "export", "gc", "recover"} {
		s.OK(strings.Fields(command)...)
	}
	format1.state(s).RequireEmptyPlan()
	require.Equal(t, "the keys after reading", s.Keys(), before)

	s.OK(claimInPaged("a")...)
	after := s.Keys()
	require.Text(t, after["ledgers/paged/head"], `"format":2`)
	for key, value := range before {
		if !strings.HasPrefix(key, "ledgers/paged/") {
			require.Equal(t, key, after[key], value)
		}
	}
}

// The write is killed at each of its requests in turn, and that request still arrives.
func TestAMigrationThatIsKilledLosesNothing(t *testing.T) {
	t.Parallel()
	counted := format1.inConsul(t)
	counted.OK(claimInPaged("a")...)
	var migrated atomic.Int32
	t.Run("at", func(t *testing.T) {
		for n := range int32(counted.Proxy.Requests()) {
			t.Run(fmt.Sprint("request ", n+1), func(t *testing.T) {
				s := format1.inConsul(t)
				before := s.List()
				var seen atomic.Int32
				delivered := make(chan struct{})
				process := s.Via(func(testenv.Request) testenv.Action {
					if seen.Add(1) != n+1 {
						return testenv.Pass()
					}
					return testenv.Action{Delivered: func(int) { close(delivered) }, HoldReply: make(chan struct{})}
				}).Start(claimInPaged("a")...)
				select {
				case <-delivered:
				case <-process.Done():
				}
				process.Close()
				migrated.Add(int32(len(requireOnlyAdded(s, before))))

				require.Equal(t, "the repeated claim", s.OK(claimInPaged("a")...), format1.picks["paged"]+"\n")
				require.Equal(t, "new claims", len(requireOnlyAdded(s, before)), 1)
			})
		}
	})
	if n := int(migrated.Load()); n == 0 || n == counted.Proxy.Requests() {
		t.Errorf("%d of %d kills came after the commit", n, counted.Proxy.Requests())
	}
}

func TestWritersRaceToMigrateAPool(t *testing.T) {
	t.Parallel()
	const writers = 8
	s := format1.inConsul(t)
	before := s.List()
	// All have read the pool in format 1 before any may write.
	var stalled []site.Stalled
	for i := range writers {
		stalled = append(stalled, s.StallAt(func(r testenv.Request) bool { return r.Path == "/v1/session/create" }, claimInPaged(fmt.Sprint(i))...))
	}
	for _, writer := range stalled {
		writer.Resume()
	}
	addresses := map[string]bool{}
	for _, writer := range stalled {
		addresses[site.Finish(writer.Process).Require(t, 0, "").Stdout] = true
	}
	require.Equal(t, "distinct addresses", len(addresses), writers)
	require.Equal(t, "new claims", len(requireOnlyAdded(s, before)), writers)
}
