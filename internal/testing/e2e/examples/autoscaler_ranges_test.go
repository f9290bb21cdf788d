package examples_test

import (
	"fmt"
	"net/netip"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

type rangeOutputs struct {
	Prefix netip.Prefix
	Inputs struct {
		Nodes     netip.Prefix                     `json:"network_node_ipv4_cidr"`
		Services  netip.Prefix                     `json:"network_service_ipv4_cidr"`
		Pods      netip.Prefix                     `json:"network_pod_ipv4_cidr"`
		NodePools []struct{ Subnet *netip.Prefix } `json:"cluster_autoscaler_nodepools"`
	} `json:"module_inputs"`
}

// pinnedSubnets needs what the module's first plan needs: to know which subnets are null.
const pinnedSubnets = `
resource "terraform_data" "subnet" {
  for_each = { for pool in local.module_inputs.cluster_autoscaler_nodepools : pool.name => pool if pool.subnet != null }
}`

func TestAutoscalerRanges(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.ApplyExample("autoscaler-ranges/platform", nil)
		cluster := s.OpenExample("autoscaler-ranges/cluster", site.Vars{"cluster": "red", "prefix_length": 18})
		cluster.Write("module.tf", pinnedSubnets)
		cluster.Apply()
		first := site.Outputs[rangeOutputs](cluster)
		require.Equal(t, "module inputs", fmt.Sprint(first.Inputs.Nodes, first.Inputs.Services, first.Inputs.Pods), "10.0.16.0/21 10.0.24.0/21 10.0.32.0/19")
		require.Equal(t, "subnets", acceptedSubnets(t, first), []string{"10.0.16.64/27"})

		own := site.Vars{"own_subnet": true}
		cluster.SetVars(site.Vars{"node_pools": site.Vars{"batch": own, "gpu": own}})
		require.Text(t, cluster.Apply(), "Resources: 2 added, 0 changed, 0 destroyed")
		cluster.Apply("-replace=ipam_prefix.cluster")
		moved := site.Outputs[rangeOutputs](cluster)
		require.Equal(t, "the prefix after -replace", moved.Prefix.String(), "10.0.64.0/18")
		require.Equal(t, "subnets after -replace", acceptedSubnets(t, moved), []string{"10.0.80.64/27", "10.0.80.96/27"})

		require.Text(t, cluster.SetVars(site.Vars{"prefix_length": 19}).ApplyError(), "share of the network's 50 subnets")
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
		require.Equal(t, "subnets", acceptedSubnets(t, ranges), []string{fmt.Sprintf("10.0.%d.32/28", ranges.Inputs.Nodes.Addr().As4()[2])})
	}
	require.Equal(t, "prefixes", got, want)
	require.Text(t, s.OpenExample("autoscaler-ranges/cluster", site.Vars{"cluster": "ninth"}).ApplyError(), "No ips available")

	site.AtOnce(t, "destroy", clusters...)
	// A pool that still holds a claim refuses this, and no claim goes before its child pool.
	platform.Destroy()
}

// acceptedSubnets returns the node pools' own subnets. The module takes only blocks of one size
// from the lower half of the node range, from the third on.
func acceptedSubnets(t *testing.T, ranges rangeOutputs) (subnets []string) {
	t.Helper()
	nodes, bits := ranges.Inputs.Nodes, ranges.Inputs.Pods.Bits()+8
	lowerHalf, firstTwo := netip.PrefixFrom(nodes.Addr(), nodes.Bits()+1), netip.PrefixFrom(nodes.Addr(), bits-1)
	for _, pool := range ranges.Inputs.NodePools {
		if pool.Subnet == nil {
			continue
		}
		if pool.Subnet.Bits() != bits || !lowerHalf.Overlaps(*pool.Subnet) || firstTwo.Overlaps(*pool.Subnet) {
			t.Fatalf("the module refuses %s with the node range %s", pool.Subnet, nodes)
		}
		subnets = append(subnets, pool.Subnet.String())
	}
	slices.Sort(subnets)
	return subnets
}
