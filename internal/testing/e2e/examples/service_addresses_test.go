package examples_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

type serviceOutputs struct {
	Addresses       []string
	KubeVIP         string `json:"kube_vip"`
	MetalLB, Cilium string
}

func TestServiceAddresses(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		platform := site.apply("service-addresses/platform", nil)
		red := site.open("service-addresses/cluster", vars{"cluster": "red"})
		blue := site.open("service-addresses/cluster", vars{"cluster": "blue"})
		atOnce(t, "apply", red, blue)
		first, neighbour := serviceAddresses(t, red), serviceAddresses(t, blue)
		requireEqual(t, "the default size", len(first), 3)

		red.set(vars{"size": 5}).Apply()
		grown := serviceAddresses(t, red)
		requireEqual(t, "the head after growing", grown[:3], first)
		// kube-vip would not serve 10.60.0.255 and 10.60.1.0.
		requireEqual(t, "both clusters' addresses", slices.Sorted(slices.Values(slices.Concat(grown, neighbour))), []string{
			"10.60.0.250", "10.60.0.251", "10.60.0.252", "10.60.0.253", "10.60.0.254", "10.60.1.1", "10.60.1.2", "10.60.1.3",
		})

		red.set(vars{"size": 2}).Apply()
		requireEqual(t, "addresses after shrinking", serviceAddresses(t, red), first[:2])

		atOnce(t, "destroy", red, blue)
		platform.Destroy()
	})
}

// serviceAddresses returns a cluster's addresses, having checked that each manifest lists them in that order.
func serviceAddresses(t *testing.T, cluster *state) []string {
	t.Helper()
	got := outputs[serviceOutputs](cluster)
	each := func(format string) string {
		var entries []string
		for _, address := range got.Addresses {
			entries = append(entries, fmt.Sprintf(format, address))
		}
		return strings.Join(entries, ",")
	}
	requireDocument(t, "kube-vip", got.KubeVIP, `
apiVersion: v1
kind: ConfigMap
metadata: {name: kubevip, namespace: kube-system}
data: {range-global: "`+each("%[1]s-%[1]s")+`"}`)
	requireDocument(t, "MetalLB", got.MetalLB, `
apiVersion: metallb.io/v1beta1
kind: IPAddressPool
metadata: {name: services, namespace: metallb-system}
spec: {addresses: [`+each("%s/32")+`]}`)
	requireDocument(t, "Cilium", got.Cilium, `
apiVersion: cilium.io/v2
kind: CiliumLoadBalancerIPPool
metadata: {name: services}
spec: {blocks: [`+each("{cidr: %s/32}")+`]}`)
	return got.Addresses
}
