package ipam_test

import (
	"net/netip"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func forecastRequest(pool, name string, edits ...func(*model.Request)) model.Request {
	r := site.Node("prod")
	r.Pool, r.Name = pool, name
	for _, edit := range edits {
		edit(&r)
	}
	return r
}

func requireConcern(t *testing.T, concerns []model.Concern, severity model.Severity, parts ...string) {
	t.Helper()
	require.Equal(t, "concerns", len(concerns), 1)
	require.Equal(t, "severity", concerns[0].Severity, severity)
	require.Error(t, concerns[0].Err, parts...)
}

func TestForecastGivesRetainedAddressesOnlyToTheirName(t *testing.T) {
	t.Parallel()
	s, ctx := site.OnFile(t).Pool("lan", "10.0.0.1-2"), t.Context()
	retained := func(r *model.Request) { r.Retain = model.Duration(time.Hour) }
	gone, kept := site.Claim(t, s.Core, forecastRequest("lan", "gone", retained)), site.Claim(t, s.Core, forecastRequest("lan", "kept", retained))
	require.NoError(t, s.Core.Release(ctx, gone.Held()))
	for _, pool := range []string{"lan", ""} {
		f := s.Core.Forecast()
		require.Equal(t, "the same name", f.Claim(ctx, forecastRequest(pool, "gone")), nil)
		require.Equal(t, "a replacement", f.Replace(ctx, kept.ID, "prod", forecastRequest(pool, "kept")), nil)
		requireConcern(t, s.Core.Forecast().Replace(ctx, kept.ID, "prod", forecastRequest(pool, "renamed")), model.SeverityDestroys, "no room")
	}
}

func TestForecastCountsExpiredClaimsOnlyWhereThePoolReclaimsThem(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("keeps", "10.0.0.1").Pool("reclaims", "10.0.1.1", func(d *model.Definition) { d.ReclaimExpired = true })
	for _, pool := range []string{"keeps", "reclaims"} {
		site.Claim(t, s.Core, forecastRequest(pool, "old", func(r *model.Request) { r.TTL = model.Duration(time.Hour) }))
	}
	s.Advance(2 * time.Hour)
	f := s.Core.Forecast()
	require.Equal(t, "concerns", f.Claim(t.Context(), forecastRequest("reclaims", "a")), nil)
	requireConcern(t, f.Claim(t.Context(), forecastRequest("keeps", "a")), model.SeverityFails, "at least 1, and 0 are free")
}

func TestForecastCountsWhatIsHeldAgainstAPlannedQuota(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 2)
	d := require.Must(s.Core.Pool(t.Context(), "lan")).Definition
	d.Quotas = []model.Quota{{Owners: "*", Each: new(addrs.CountOf(3))}}
	f := s.Core.Forecast()
	require.Equal(t, "the edit", f.Define(t.Context(), d, false), nil)
	require.Equal(t, "the third claim", f.Claim(t.Context(), forecastRequest("", "c")), nil)
	requireConcern(t, f.Claim(t.Context(), forecastRequest("", "d")), model.SeverityFails, `"prod" holds 3`)
}

func TestForecastFindsARaceInEitherOrder(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.1-9")
	pick, pin := forecastRequest("lan", "new"), forecastRequest("lan", "old", func(r *model.Request) { r.Asked = netip.MustParsePrefix("10.0.0.1/32") })
	for says, order := range map[string][2]model.Request{"asks for 10.0.0.1": {pin, pick}, "may pick it": {pick, pin}, "Two claims": {pin, pin}} {
		f := s.Core.Forecast()
		require.Equal(t, "the first", f.Claim(t.Context(), order[0]), nil)
		requireConcern(t, f.Claim(t.Context(), order[1]), model.SeverityFails, says)
	}
}

func TestForecastForeseesGrowth(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.1-2")
	nodes := func(names ...string) model.Request {
		return forecastRequest("lan", "g", func(r *model.Request) { r.Kind, r.Nodes = model.KindNodeGroup, names })
	}
	grant := site.Claim(t, s.Core, nodes("a"))
	require.Equal(t, "one more node", s.Core.Forecast().Update(t.Context(), grant.Held(), nodes("a", "b")), nil)
	// The address of the node that leaves is kept for it.
	requireConcern(t, s.Core.Forecast().Update(t.Context(), grant.Held(), nodes("b", "c")), model.SeverityFails, "at least 2, and 1 are free")
}

func TestForecastKeepsItsCountWhenWritersOvertakeIt(t *testing.T) {
	t.Parallel()
	s := site.OnFile(t).Pool("lan", "10.0.0.0/18").Fill("lan", "others", 500)
	at := func(ranges string) model.Request {
		return forecastRequest("lan", "", func(r *model.Request) { r.Within = require.Must(addrs.ParseRanges(ranges)) })
	}
	f := s.Open().Forecast()
	require.Equal(t, "the first", f.Claim(t.Context(), at("10.0.63.1")), nil)
	// This rewrites a page that the forecast has not read yet.
	s.ReleaseByHand(model.Filter{Within: at("10.0.1.7").Within})
	pin := forecastRequest("lan", "", func(r *model.Request) { r.Asked = netip.MustParsePrefix("10.0.1.7/32") })
	require.Equal(t, "the freed address", f.Claim(t.Context(), pin), nil)
	requireConcern(t, f.Claim(t.Context(), at("10.0.63.1")), model.SeverityFails, "within 10.0.63.1")
}
