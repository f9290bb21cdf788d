package examples_test

import (
	"slices"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

const (
	publicNetwork = "7d1c0a52-3f0b-4c1e-9d55-0b6a2e8f4c10"
	firstSubnet   = "a3f4c9e1-52d7-4b86-8a01-6c2d9e7b1f21"
	secondSubnet  = "b85e2d70-91ac-4f33-b7c4-1e0f5a6d8c32"
	ipv6Subnet    = "c61b7f08-e4d2-49a5-a3e9-7f8c0b2d5e43"
)

func TestVIPOnAnotherNetwork(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		cloud := newFakeOpenStack(t)
		s.ExtraEnv = append(s.ExtraEnv, cloud.env()...)
		ranges := []string{"198.51.100.200", "203.0.113.200", "2001:db8:1::100"}
		platform := s.ApplyExample("vip-network/platform", site.Vars{"public_ranges": ranges})

		red := s.ApplyExample("vip-network/cluster", site.Vars{"cluster": "red", "vip_subnets": []string{"203.0.113.0/24"}})
		want := map[string][3]string{
			"red-api-ipv4": {publicNetwork, secondSubnet, "203.0.113.200"},
			"red-api-ipv6": {publicNetwork, ipv6Subnet, "2001:db8:1::100"},
		}
		require.Equal(t, "load balancers", cloud.placements(), want)
		members := site.Outputs[struct{ Members []string }](red).Members
		slices.Sort(members)
		require.Equal(t, "nodes", members, []string{"10.50.0.2", "10.50.0.3", "10.50.0.4"})

		// IPv6 is full. The last IPv4 address must survive the refusal, or the next apply fails too.
		blue := s.OpenExample("vip-network/cluster", site.Vars{"cluster": "blue"})
		require.Text(t, blue.ApplyError(), "No ips available")
		blue.SetVars(site.Vars{"vip_families": []string{"ipv4"}}).Apply()
		want["blue-api-ipv4"] = [3]string{publicNetwork, firstSubnet, "198.51.100.200"}
		require.Equal(t, "load balancers", cloud.placements(), want)

		platform.SetVars(site.Vars{"public_ranges": append(ranges, "2001:db8:1::101")}).Apply()
		report := blue.SetVars(site.Vars{"vip_families": []string{"ipv4", "ipv6"}}).Apply()
		require.Text(t, report, "Resources: 1 added, 1 changed, 0 destroyed")
		want["blue-api-ipv6"] = [3]string{publicNetwork, ipv6Subnet, "2001:db8:1::101"}
		require.Equal(t, "load balancers after adding IPv6", cloud.placements(), want)

		red.RequireEmptyPlan()
	})
}
