package recovery_test

import (
	"fmt"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

// In each case only one thing can know of the restore.
func TestANewStateIsRefusedAfterARestore(t *testing.T) {
	t.Parallel()
	clis := testenv.CLIs(t)
	for i, c := range []struct {
		name       string
		open       func(*testing.T) *site.Site
		backUp     backUp
		newMachine bool
	}{
		{"snapshot, seen from a new machine", onOwnConsul, snapshot, true},
		{"snapshot in a new cluster", onOwnConsul, snapshotInNewCluster, false},
		{"old file", site.OnFile, copyOfTheFile, false},
		{"older export, seen from a new machine", site.OnFile, export, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := c.open(t).Using(clis[i%2]).Pool("lan", "10.0.0.0/24")
			s.ClaimNode("early", "early")
			restore := c.backUp(t, s)
			a := s.State("a", nodes("a", 2))
			a.Apply()
			before := s.List()
			restore()
			s.RequireNames("early")

			if c.newMachine {
				s = s.NewMachine()
			}
			b := s.State("b", nodes("b", 1))
			require.Text(t, b.ApplyError(), "recovering", "ipam recover")
			s.NewMachine().Exits(1, "recovering", "claim", "node", "--owner", "b", "--name", "script")
			require.Text(t, s.Exits(1, "", "recover").Stdout, "lan")

			require.Text(t, a.Apply(), "0 added, 2 changed, 0 destroyed")
			s.OK("recover", "--finish", "--yes")
			require.Equal(t, "claims after the recovery", s.List(), before)
			require.Text(t, b.Apply(), "1 added")
			require.Equal(t, "the new address", s.List("--owner", "b")[0].Addresses, []string{"10.0.0.4"})
			a.RequireEmptyPlan()
			s.OK("recover")
			s.OK("check")
		})
	}
}

func TestAStateThatGrowsAfterARestoreGetsOnlyItsOwnBack(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.OnFile(t).Using(cli).Pool("lan", "10.0.0.0/24")
		restore := copyOfTheFile(t, s)
		a := s.State("a", nodes("a", 2))
		a.Apply()
		before := s.List()
		restore()

		// With no notes, the state is the only witness.
		a.Env = append(a.Env, testenv.CacheEnv(t.TempDir())...)
		a.Set(nodes("a", 4))
		require.Text(t, a.ApplyError(), "recovering")
		require.Equal(t, "claims", s.List(), before)
		s.OK("recover", "--finish", "--yes")
		require.Text(t, a.Apply(), "2 added, 0 changed, 0 destroyed")
		s.OK("check")
	})
}

func TestOneSnapshotRestoredTwiceIsNoticedTwice(t *testing.T) {
	t.Parallel()
	s := onOwnConsul(t).Pool("lan", "10.0.0.0/24")
	restore := snapshot(t, s)
	address := s.ClaimNode("prod", "a")
	for round := range 2 {
		restore()
		s.NewMachine().Exits(1, "recovering", "claim", "node", "--owner", "prod", "--name", "early")
		s.ClaimNode("prod", "a", "--restore", address)
		s.OK("recover", "--finish", "--yes")
		s.ClaimNode("prod", fmt.Sprint("after-", round))
	}
}

func TestAHealthyStoreNeverTrips(t *testing.T) {
	t.Parallel()
	const pool = "resource \"ipam_pool\" \"lan\" {\nname = \"lan\"\nroles = [\"node\"]\nranges = [\"10.0.0.0/24\"]\n}\n"
	s := site.New(t)
	platform, a := s.State("platform", pool), s.State("a", nodes("a", 3))
	platform.Apply()
	a.Apply()
	old := a.Run("state", "pull")
	a.Set(nodes("a", 1))
	a.Apply()

	// A copy of the state from before two of its claims were released.
	copied := s.NewMachine().State("a", nodes("a", 3))
	copied.Write("terraform.tfstate", old)
	require.Text(t, copied.Apply(), "0 added, 2 changed")
	s.OK("recover")

	// The notes and events of the old pool are ahead of its namesake.
	copied.Destroy()
	platform.Destroy()
	platform.Apply()
	require.Equal(t, "the first address", s.ClaimNode("b", "b"), "10.0.0.1")
	require.Equal(t, "the next", s.NewMachine().ClaimNode("b", "c"), "10.0.0.2")
	s.OK("recover")
}
