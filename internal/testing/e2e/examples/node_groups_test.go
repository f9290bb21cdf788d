package examples_test

import (
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func TestMovingToANodeGroupTouchesNoMachine(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		st := s.Pool("lan", "10.0.0.0/24").ApplyExample("node-groups/before", nil)
		held := s.Holdings()
		st.SetVars(site.Vars{"claims": site.Outputs[struct{ Claims string }](st).Claims})
		st.Write("main.tf", site.ExampleFiles(t)["node-groups/after/main.tf"])
		require.Text(t, st.Apply(), "1 imported, 0 added, 1 changed, 0 destroyed")
		require.Equal(t, "addresses", s.Holdings(), held)
		ids := map[model.ID]bool{}
		for _, node := range s.Claims(model.Filter{}) {
			ids[node.ID] = true
		}
		require.Equal(t, "claims", len(ids), 1)
		st.RequireEmptyPlan()
		s.OK("check")
		st.Destroy()
		require.Equal(t, "left", s.Holdings(), nil)
	})
}

func TestModuleTests(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		require.Text(t, s.OpenExample("module-test", nil).Run("test"), "4 passed, 0 failed")
		require.Equal(t, "keys in the store that the environment names", len(s.Keys()), 0)
	})
}
