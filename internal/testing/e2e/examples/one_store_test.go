package examples_test

import (
	"maps"
	"path"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

func TestExamplesShareOneStore(t *testing.T) {
	t.Parallel()
	s := site.New(t)
	for _, name := range slices.Sorted(maps.Keys(site.ExampleFiles(t))) {
		if isPlatform, _ := path.Match("*/platform/main.tf", name); isPlatform {
			s.ApplyExample(path.Dir(name), nil)
		}
	}
	for example, want := range map[string][]string{
		"global-pools/cluster":      {"nodes", "vips"},
		"global-pools/cluster-api":  {"blocks"},
		"control-plane/balancer":    {"control-plane"},
		"autoscaler-ranges/cluster": {"hetzner", "autoscaler-ranges-cluster-subnets"},
		"service-addresses/cluster": {"services"},
	} {
		owner, pools := path.Dir(example)+"-"+path.Base(example), map[string]bool{}
		s.ApplyExample(example, site.Vars{"cluster": owner})
		for _, claim := range s.Claims(model.Filter{Owner: owner}) {
			pools[claim.ID.Pool()] = true
		}
		slices.Sort(want)
		require.Equal(t, "the pools of "+example, slices.Sorted(maps.Keys(pools)), want)
	}
}
