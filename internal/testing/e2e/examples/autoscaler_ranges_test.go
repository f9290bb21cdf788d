package examples_test

import (
	"fmt"
	"net/netip"
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

type rangeOutputs struct {
	Prefix  netip.Prefix
	Inputs  map[string]string `json:"module_inputs"`
	Subnets map[string]string
	Config  string `json:"cluster_config"`
}

func TestAutoscalerRanges(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		site.apply("autoscaler-ranges/platform", nil)
		nodePools := vars{"general": vars{"cloud_init": "#cloud-config"}, "batch": vars{"prefix_length": 28}}
		cluster := site.apply("autoscaler-ranges/cluster", vars{"cluster": "red", "node_pools": nodePools})
		first := outputs[rangeOutputs](cluster)
		requireEqual(t, "module inputs", first.Inputs, map[string]string{
			"network_node_ipv4_cidr":    "10.0.8.0/22",
			"network_service_ipv4_cidr": "10.0.12.0/22",
			"network_pod_ipv4_cidr":     "10.0.16.0/20",
		})
		requireCarvedFromNodeRange(t, first)
		requireDocument(t, "the autoscaler's configuration", first.Config, fmt.Sprintf(`
imagesForArch: {amd64: ubuntu-24.04, arm64: ubuntu-24.04}
defaultSubnetIPRange: %s
nodeConfigs:
  general: {cloudInit: "#cloud-config", labels: {}}
  batch: {cloudInit: "", labels: {}, subnetIPRange: %s}`, first.Subnets["autoscaler"], first.Subnets["autoscaler-batch"]))

		// The /19 has room for a /23, but its node range has not.
		nodePools["gpu"] = vars{"prefix_length": 23}
		requireText(t, cluster.set(vars{"node_pools": nodePools}).ApplyError(), "no ips available")
		nodePools["gpu"] = vars{"prefix_length": 24}
		requireText(t, cluster.set(vars{"node_pools": nodePools}).Apply(), "Resources: 1 added, 0 changed, 0 destroyed")
		requireEqual(t, "the new range", outputs[rangeOutputs](cluster).Subnets["autoscaler-gpu"], "10.0.9.0/24")

		cluster.Apply("-replace=ipam_prefix.cluster")
		moved := outputs[rangeOutputs](cluster)
		requireEqual(t, "the prefix after -replace", moved.Prefix.String(), "10.0.32.0/19")
		requireCarvedFromNodeRange(t, moved)
	})
}

func TestEightStatesFillASlash16(t *testing.T) {
	t.Parallel()
	clis := testenv.CLIs(t)
	site := newSite(t, clis[0])
	platform := site.apply("autoscaler-ranges/platform", nil)
	var clusters []*state
	want := map[string]bool{}
	for i := range 8 {
		site.cli = clis[i%2]
		clusters = append(clusters, site.open("autoscaler-ranges/cluster", vars{"cluster": fmt.Sprint("cluster-", i)}))
		want[fmt.Sprintf("10.0.%d.0/19", 32*i)] = true
	}

	atOnce(t, "apply", clusters...)
	got := map[string]bool{}
	for _, cluster := range clusters {
		ranges := outputs[rangeOutputs](cluster)
		got[ranges.Prefix.String()] = true
		requireEqual(t, "ranges of "+ranges.Prefix.String(), len(ranges.Subnets), 2)
		requireCarvedFromNodeRange(t, ranges)
	}
	requireEqual(t, "prefixes", got, want)
	requireText(t, site.open("autoscaler-ranges/cluster", vars{"cluster": "ninth"}).ApplyError(), "no ips available")

	atOnce(t, "destroy", clusters...)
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
