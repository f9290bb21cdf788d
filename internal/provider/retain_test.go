package provider_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func TestARetainedClusterComesBackOnItsAddresses(t *testing.T) {
	t.Parallel()
	cluster := group([]string{"a", "b", "c"}) + block("ipam_vip", "api", `name = "api"`) + block("ipam_vip_set", "lb", `name = "lb"`)
	addressesOf := func(s *site.Site) map[string][]string {
		held := map[string][]string{}
		for _, claim := range s.Claims(model.Filter{Owner: "prod"}) {
			held[claim.Name] = claim.Addresses()
		}
		return held
	}
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		st := s.Pool("lan", "10.0.0.1-9").State("prod", "")
		st.Configure(strings.Replace(s.Provider("prod"), "owner", "retain = \"30d\"\nowner", 1) + cluster)
		st.Apply()
		before := addressesOf(s)
		require.Equal(t, "names", len(before), 5)

		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		var others errgroup.Group
		others.Go(func() error { return churn(ctx, s) })
		st.Destroy()
		// Only two addresses are not retained.
		neighbour := s.State("ci", block("ipam_vip_set", "all", "size = 3"))
		require.Text(t, neighbour.ApplyError(), "No ips available")
		st.Apply()
		stop()
		require.NoError(t, others.Wait())
		require.Equal(t, "addresses", addressesOf(s), before)
		st.RequireEmptyPlan()
		s.OK("check")
	})
}

// churn goes round the free addresses, taking and freeing each, until the context ends.
func churn(ctx context.Context, s *site.Site) error {
	for ctx.Err() == nil {
		grant, err := s.Core.Claim(s.T.Context(), site.Node("churn"))
		if err == nil {
			err = s.Core.Release(s.T.Context(), grant.Held())
		}
		if err != nil && !errors.Is(err, model.ErrNoIPs) {
			return err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func TestQuotasAreForeseenAndHold(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		pool := block("ipam_pool", "lan", `name = "lan"`, `ranges = ["10.0.0.0/24"]`, `quotas = [{ owners = "ci-*", each = 2 }, { total = 100 }]`)
		st := s.State("ci-1", pool+block("ipam_node_ip", "n", "count = 3", "pool = ipam_pool.lan.id"))
		planWith(st, strictChecks).Require(t, 1, "quota")
		require.Text(t, st.ApplyError(), "quota", "ci-*")
		require.Equal(t, "claims", len(s.Claims(model.Filter{})), 2)
		st.RequireEmptyPlan("-target=ipam_pool.lan")
	})
}
