package recovery_test

import (
	"fmt"
	"os"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func nodes(prefix string, count int) string {
	return fmt.Sprintf("resource \"ipam_node_ip\" \"n\" {\ncount = %d\nname = \"%s${count.index}\"\n}\n", count, prefix)
}

func onOwnConsul(t *testing.T) *site.Site {
	return site.On(t, testenv.Consul(t, testenv.OnDisk()), "ipam")
}

// backUp takes a backup of the site, and returns what puts it back.
type backUp func(t *testing.T, s *site.Site) (restore func())

func snapshot(t *testing.T, s *site.Site) func() {
	saved := require.Must(s.Agent.SaveSnapshot())
	return func() { require.NoError(t, s.Agent.RestoreSnapshot(saved)) }
}

// snapshotInNewCluster leaves no event behind. The new cluster answers at the same address.
func snapshotInNewCluster(t *testing.T, s *site.Site) func() {
	saved := require.Must(s.Agent.SaveSnapshot())
	return func() {
		require.NoError(t, s.Agent.Replace())
		require.NoError(t, s.Agent.RestoreSnapshot(saved))
	}
}

func copyOfTheFile(t *testing.T, s *site.Site) func() {
	saved := require.Must(os.ReadFile(s.File))
	return func() { require.NoError(t, os.WriteFile(s.File, saved, 0o600)) }
}

func export(t *testing.T, s *site.Site) func() {
	saved := site.Saved(t, "export.jsonl", s.OK("export"))
	return func() {
		require.NoError(t, os.Remove(s.File))
		s.NewMachine().OK("import", saved)
	}
}
