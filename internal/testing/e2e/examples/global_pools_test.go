package examples_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"testing"

	"go4.org/netipx"
)

type clusterOutputs struct {
	Endpoint  string
	Nodes     map[string]netip.Addr
	Proxmox   map[string]json.RawMessage
	VSphere   map[string]json.RawMessage
	CloudInit map[string]string `json:"cloud_init"`
}

// requireDistinctIn checks that the clusters have count nodes in all, each with its own address in the range.
func requireDistinctIn(t *testing.T, addresses string, count int, clusters ...clusterOutputs) {
	t.Helper()
	seen := map[netip.Addr]bool{}
	for _, cluster := range clusters {
		for name, address := range cluster.Nodes {
			if seen[address] || !netipx.MustParseIPRange(addresses).Contains(address) {
				t.Fatalf("%s has %s, which is held twice or lies outside %s", name, address, addresses)
			}
			seen[address] = true
		}
	}
	requireEqual(t, "nodes", len(seen), count)
}

func TestGlobalPools(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		const first, second = "10.20.0.50-10.20.0.59", "10.20.0.60-10.20.0.69"
		platform := site.apply("global-pools/platform", vars{"node_ranges": []string{first}})
		red := site.open("global-pools/cluster", vars{"cluster": "red"})
		blue := site.open("global-pools/cluster", vars{"cluster": "blue", "namespace": "has-no-pools"})
		atOnce(t, "apply", red, blue)
		before, neighbour := outputs[clusterOutputs](red), outputs[clusterOutputs](blue)
		requireDistinctIn(t, first, 10, before, neighbour)
		requireEqual(t, "endpoints",
			map[string]bool{before.Endpoint: true, neighbour.Endpoint: true},
			map[string]bool{"https://10.20.0.10:6443": true, "https://10.20.0.11:6443": true})
		requireMachineSettings(t, before)

		red.set(vars{"node_pools": vars{"control-plane": 3, "worker": 4}})
		requireText(t, red.ApplyError(), "no ips available")
		platform.set(vars{"node_ranges": []string{first, second}}).Apply()
		red.Apply()
		grown := outputs[clusterOutputs](red)
		requireDistinctIn(t, "10.20.0.50-10.20.0.69", 12, grown, neighbour)
		for name, address := range before.Nodes {
			requireEqual(t, name+" after scaling up", grown.Nodes[name], address)
		}

		red.set(vars{"node_pools": vars{"control-plane": 1, "worker": 4}}).Apply()
		want := maps.Clone(grown.Nodes)
		delete(want, "control-plane-2")
		delete(want, "control-plane-3")
		requireEqual(t, "nodes after scaling down", outputs[clusterOutputs](red).Nodes, want)

		blue.RequireEmptyPlan()
		atOnce(t, "destroy", red, blue)
		platform.Destroy()
	})
}

func requireMachineSettings(t *testing.T, cluster clusterOutputs) {
	t.Helper()
	for name, address := range cluster.Nodes {
		requireDocument(t, "Proxmox", string(cluster.Proxmox[name]), fmt.Sprintf(`
ip_config: {ipv4: {address: %s/22, gateway: 10.20.0.1}}
dns: {servers: [10.20.0.2, 10.20.0.3]}`, address))
		requireDocument(t, "vSphere", string(cluster.VSphere[name]), fmt.Sprintf(`
network_interface: {ipv4_address: %s, ipv4_netmask: 22}
ipv4_gateway: 10.20.0.1
dns_server_list: [10.20.0.2, 10.20.0.3]`, address))
		requireDocument(t, "cloud-init", cluster.CloudInit[name], fmt.Sprintf(`
version: 2
ethernets:
  eth0:
    addresses: [%s/22]
    routes: [{to: 0.0.0.0/0, via: 10.20.0.1}]
    nameservers: {addresses: [10.20.0.2, 10.20.0.3]}`, address))
	}
}

func TestNamespaceAndClusterAPI(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		site.apply("global-pools/platform", nil)

		// The /28 has 13 addresses: a VIP and 12 nodes.
		ml := site.apply("global-pools/cluster", vars{"cluster": "ml", "namespace": "ml", "node_pools": vars{"gpu": 12}})
		got := outputs[clusterOutputs](ml)
		requireDistinctIn(t, "10.30.0.2-10.30.0.14", 12, got)
		requireText(t, got.Endpoint, "https://10.30.0.")
		requireText(t, ml.set(vars{"node_pools": vars{"gpu": 13}}).ApplyError(), "no ips available")

		management := site.apply("global-pools/cluster-api", vars{"cluster": "mgmt"})
		requireDocument(t, "Cluster API", outputs[struct{ Manifest string }](management).Manifest, `
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: GlobalInClusterIPPool
metadata: {name: mgmt-machines}
spec: {addresses: [10.20.2.0-10.20.2.63], prefix: 22, gateway: 10.20.0.1}`)
	})
}
