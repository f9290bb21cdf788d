package recovery_test

import (
	"os"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func TestAStatePointedAtAnotherPrefixChangesNeitherStore(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		a := s.Pool("lan", "10.0.0.0/24").State("a", nodes("a", 1))
		a.Apply()
		namesake, mistyped := site.New(t).Pool("lan", "10.0.0.0/24"), site.New(t)

		a.Configure(namesake.Provider("a") + nodes("a", 1))
		require.Text(t, a.ApplyError(), "not from this store")
		namesake.RequireNames()

		for _, wrong := range []*site.Site{namesake, mistyped} {
			a.Configure(wrong.Provider("a") + nodes("a", 1))
			require.Text(t, a.RunError("destroy", "-auto-approve"), "state rm")
		}
		require.Equal(t, "keys under the mistyped prefix", mistyped.Keys(), map[string]string{})

		a.Set(nodes("a", 1))
		a.RequireEmptyPlan()
		a.Destroy()
		s.RequireNames()
	})
}

func TestNoStoreIsNeitherExportedNorFoundSound(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		for _, command := range []string{"export", "check"} {
			require.Equal(t, command+" prints", s.Exits(1, "no store", command).Stdout, "")
		}
		if _, err := os.Stat(s.File); err == nil {
			t.Error("the file was made")
		}
	})
}
