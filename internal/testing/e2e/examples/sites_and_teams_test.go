package examples_test

import (
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

// The steps are the guide's, in order.
func TestAPlanForSitesAndTeamsChanges(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		type outputs struct{ Addresses, Gateways map[string]string }
		s.ApplyExample("sites-and-teams/platform", nil)
		cluster := s.ApplyExample("sites-and-teams/cluster", site.Vars{"team": "shop", "cluster": "prod", "site": "fra"})
		s.Exits(3, "quota", "claim", "prefix", "--owner", "shop-prod", "--name", "large", "--pool", "site-fra", "--prefix-length", "22")

		a, b := site.Vars{"nodes": []string{"cp-1", "worker-1"}}, site.Vars{"nodes": []string{"worker-2"}}
		networks := site.Vars{"networks": site.Vars{"a": a, "b": b}}
		cluster.SetVars(networks).Apply()
		addresses := map[string]string{"cp-1": "10.128.0.2", "worker-1": "10.128.0.3", "worker-2": "10.128.1.2"}
		require.Equal(t, "addresses after growing", site.Outputs[outputs](cluster).Addresses, addresses)
		require.Equal(t, "a script's node", s.ClaimNode("shop-prod", "worker-9", "--pool-selector", "cluster=prod"), "10.128.0.4")

		b["gateway"] = 254
		cluster.SetVars(networks).Apply()
		cluster.SetVars(site.Vars{"team": "payments"}).Apply()
		require.Equal(t, "outputs with a new gateway and owner", site.Outputs[outputs](cluster),
			outputs{addresses, map[string]string{"cp-1": "10.128.0.1", "worker-1": "10.128.0.1", "worker-2": "10.128.1.254"}})
		s.OK("transfer", "--owner", "shop-prod", "--to", "payments-prod", "--yes")
		require.Equal(t, "owners", site.Owners(s.List()), []string{"payments-prod"})

		a["retiring"] = true
		cluster.SetVars(networks).Apply()
		require.Equal(t, "a script's next node", s.ClaimNode("payments-prod", "worker-10", "--pool-selector", "cluster=prod"), "10.128.1.3")
		require.Text(t, cluster.SetVars(site.Vars{"networks": site.Vars{"b": b}}).ApplyError(), "worker-9")
		s.OK("release", "--owner", "payments-prod", "--name", "worker-9")
		cluster.Apply()
		require.Equal(t, "the old prefix", s.List("--kind", "prefix", "--name", "a")[0].Status, "retained")
		s.OK("release", "--owner", "payments-prod", "--kind", "prefix", "--name", "a", "--yes")
		s.RequireNames("b", "worker-10", "worker-2")
		s.OK("check")
	})
}
