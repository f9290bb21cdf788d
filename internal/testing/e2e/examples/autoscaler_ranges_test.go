package examples_test

import (
	"fmt"
	"net/netip"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

type rangeOutputs struct {
	Prefix  netip.Prefix
	Inputs  map[string]string `json:"module_inputs"`
	Subnets map[string]string
	Config  string `json:"cluster_config"`
}

func TestAutoscalerRanges(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.ApplyExample("autoscaler-ranges/platform", nil)
		nodePools := site.Vars{"general": site.Vars{"cloud_init": "#cloud-config"}, "batch": site.Vars{"prefix_length": 28}}
		cluster := s.ApplyExample("autoscaler-ranges/cluster", site.Vars{"cluster": "red", "node_pools": nodePools})
		first := site.Outputs[rangeOutputs](cluster)
		require.Equal(t, "module inputs", first.Inputs, map[string]string{
			"network_node_ipv4_cidr":    "10.0.8.0/22",
			"network_service_ipv4_cidr": "10.0.12.0/22",
			"network_pod_ipv4_cidr":     "10.0.16.0/20",
		})
		requireCarvedFromNodeRange(t, first)
		require.Document(t, "the autoscaler's configuration", first.Config, fmt.Sprintf(`
imagesForArch: {amd64: ubuntu-24.04, arm64: ubuntu-24.04}
defaultSubnetIPRange: %s
nodeConfigs:
  general: {cloudInit: "#cloud-config", labels: {}}
  batch: {cloudInit: "", labels: {}, subnetIPRange: %s}`, first.Subnets["autoscaler"], first.Subnets["autoscaler-batch"]))

		// The /19 has room for a /23, but its node range has not.
		nodePools["gpu"] = site.Vars{"prefix_length": 23}
		require.Text(t, cluster.SetVars(site.Vars{"node_pools": nodePools}).ApplyError(), "No ips available")
		nodePools["gpu"] = site.Vars{"prefix_length": 24}
		require.Text(t, cluster.SetVars(site.Vars{"node_pools": nodePools}).Apply(), "Resources: 1 added, 0 changed, 0 destroyed")
		require.Equal(t, "the new range", site.Outputs[rangeOutputs](cluster).Subnets["autoscaler-gpu"], "10.0.9.0/24")

		cluster.Apply("-replace=ipam_prefix.cluster")
		moved := site.Outputs[rangeOutputs](cluster)
		require.Equal(t, "the prefix after -replace", moved.Prefix.String(), "10.0.32.0/19")
		requireCarvedFromNodeRange(t, moved)
	})
}

func TestEightStatesFillASlash16(t *testing.T) {
	t.Parallel()
	clis := testenv.CLIs(t)
	s := site.New(t).Using(clis[0])
	platform := s.ApplyExample("autoscaler-ranges/platform", nil)
	var clusters []*site.State
	want := map[string]bool{}
	for i := range 8 {
		s.CLI = clis[i%2]
		clusters = append(clusters, s.OpenExample("autoscaler-ranges/cluster", site.Vars{"cluster": fmt.Sprint("cluster-", i)}))
		want[fmt.Sprintf("10.0.%d.0/19", 32*i)] = true
	}

	site.AtOnce(t, "apply", clusters...)
	got := map[string]bool{}
	for _, cluster := range clusters {
		ranges := site.Outputs[rangeOutputs](cluster)
		got[ranges.Prefix.String()] = true
		require.Equal(t, "ranges of "+ranges.Prefix.String(), len(ranges.Subnets), 2)
		requireCarvedFromNodeRange(t, ranges)
	}
	require.Equal(t, "prefixes", got, want)
	require.Text(t, s.OpenExample("autoscaler-ranges/cluster", site.Vars{"cluster": "ninth"}).ApplyError(), "No ips available")

	site.AtOnce(t, "destroy", clusters...)
	// A pool that still holds a claim refuses this, and no claim goes before its child pool.
	platform.Destroy()
}

func requireCarvedFromNodeRange(t *testing.T, ranges rangeOutputs) {
	t.Helper()
	nodes := netip.MustParsePrefix(ranges.Inputs["network_node_ipv4_cidr"])
	lowerHalf := netip.PrefixFrom(nodes.Addr(), nodes.Bits()+1)
	taken := []netip.Prefix{netip.PrefixFrom(nodes.Addr(), 27)}
	for name, cidr := range ranges.Subnets {
		subnet := netip.MustParsePrefix(cidr)
		if !ranges.Prefix.Contains(subnet.Addr()) || !lowerHalf.Contains(subnet.Addr()) || subnet.Bits() < lowerHalf.Bits() {
			t.Fatalf("%s has %s, outside %s of %s", name, subnet, lowerHalf, ranges.Prefix)
		}
		for _, other := range taken {
			if subnet.Overlaps(other) {
				t.Fatalf("%s has %s, which overlaps %s", name, subnet, other)
			}
		}
		taken = append(taken, subnet)
	}
}
