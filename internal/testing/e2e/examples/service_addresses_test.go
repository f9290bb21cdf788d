package examples_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
)

type serviceOutputs struct {
	Addresses       []string
	KubeVIP         string `json:"kube_vip"`
	MetalLB, Cilium string
}

func TestServiceAddresses(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		platform := s.ApplyExample("service-addresses/platform", nil)
		red := s.OpenExample("service-addresses/cluster", site.Vars{"cluster": "red"})
		blue := s.OpenExample("service-addresses/cluster", site.Vars{"cluster": "blue"})
		site.AtOnce(t, "apply", red, blue)
		first, neighbour := serviceAddresses(t, red), serviceAddresses(t, blue)
		require.Equal(t, "the default size", len(first), 3)

		red.SetVars(site.Vars{"size": 5}).Apply()
		grown := serviceAddresses(t, red)
		require.Equal(t, "the head after growing", grown[:3], first)
		// kube-vip would not serve 10.60.0.255 and 10.60.1.0.
		require.Equal(t, "both clusters' addresses", slices.Sorted(slices.Values(slices.Concat(grown, neighbour))), []string{
			"10.60.0.250", "10.60.0.251", "10.60.0.252", "10.60.0.253", "10.60.0.254", "10.60.1.1", "10.60.1.2", "10.60.1.3",
		})

		red.SetVars(site.Vars{"size": 2}).Apply()
		require.Equal(t, "addresses after shrinking", serviceAddresses(t, red), first[:2])

		site.AtOnce(t, "destroy", red, blue)
		platform.Destroy()
	})
}

// serviceAddresses returns a cluster's addresses, having checked that each manifest lists them in that order.
func serviceAddresses(t *testing.T, cluster *site.State) []string {
	t.Helper()
	got := site.Outputs[serviceOutputs](cluster)
	each := func(format string) string {
		var entries []string
		for _, address := range got.Addresses {
			entries = append(entries, fmt.Sprintf(format, address))
		}
		return strings.Join(entries, ",")
	}
	require.Document(t, "kube-vip", got.KubeVIP, `
apiVersion: v1
kind: ConfigMap
metadata: {name: kubevip, namespace: kube-system}
data: {range-global: "`+each("%[1]s-%[1]s")+`"}`)
	require.Document(t, "MetalLB", got.MetalLB, `
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: services, namespace: metallb-system}
spec: {addresses: [`+each("%s/32")+`]}`)
	require.Document(t, "Cilium", got.Cilium, `
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: {name: services}
spec: {blocks: [`+each("{cidr: %s/32}")+`]}`)
	return got.Addresses
}
