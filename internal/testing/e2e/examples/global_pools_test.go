package examples_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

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
	require.Equal(t, "nodes", len(seen), count)
}

func TestGlobalPools(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		const first, second = "10.20.0.50-10.20.0.59", "10.20.0.60-10.20.0.69"
		platform := s.ApplyExample("global-pools/platform", site.Vars{"node_ranges": []string{first}})
		red := s.OpenExample("global-pools/cluster", site.Vars{"cluster": "red"})
		blue := s.OpenExample("global-pools/cluster", site.Vars{"cluster": "blue", "namespace": "has-no-pools"})
		site.AtOnce(t, "apply", red, blue)
		before, neighbour := site.Outputs[clusterOutputs](red), site.Outputs[clusterOutputs](blue)
		requireDistinctIn(t, first, 10, before, neighbour)
		require.Equal(t, "endpoints",
			map[string]bool{before.Endpoint: true, neighbour.Endpoint: true},
			map[string]bool{"https://10.20.0.10:6443": true, "https://10.20.0.11:6443": true})
		requireMachineSettings(t, before)

		red.SetVars(site.Vars{"node_pools": site.Vars{"control-plane": 3, "worker": 4}})
		require.Text(t, red.ApplyError(), "No ips available")
		platform.SetVars(site.Vars{"node_ranges": []string{first, second}}).Apply()
		red.Apply()
		grown := site.Outputs[clusterOutputs](red)
		requireDistinctIn(t, "10.20.0.50-10.20.0.69", 12, grown, neighbour)
		for name, address := range before.Nodes {
			require.Equal(t, name+" after scaling up", grown.Nodes[name], address)
		}

		red.SetVars(site.Vars{"node_pools": site.Vars{"control-plane": 1, "worker": 4}}).Apply()
		want := maps.Clone(grown.Nodes)
		delete(want, "control-plane-2")
		delete(want, "control-plane-3")
		require.Equal(t, "nodes after scaling down", site.Outputs[clusterOutputs](red).Nodes, want)

		blue.RequireEmptyPlan()
		site.AtOnce(t, "destroy", red, blue)
		platform.Destroy()
	})
}

func requireMachineSettings(t *testing.T, cluster clusterOutputs) {
	t.Helper()
	for name, address := range cluster.Nodes {
		require.Document(t, "Proxmox", string(cluster.Proxmox[name]), fmt.Sprintf(`
ip_config: {ipv4: {address: %s/22, gateway: 10.20.0.1}}
dns: {servers: [10.20.0.2, 10.20.0.3]}`, address))
		require.Document(t, "vSphere", string(cluster.VSphere[name]), fmt.Sprintf(`
network_interface: {ipv4_address: %s, ipv4_netmask: 22}
ipv4_gateway: 10.20.0.1
dns_server_list: [10.20.0.2, 10.20.0.3]`, address))
		require.Document(t, "cloud-init", cluster.CloudInit[name], fmt.Sprintf(`
version: 2
ethernets:
  primary:
    match: {name: "e*"}
    addresses: [%s/22]
    routes: [{to: 0.0.0.0/0, via: 10.20.0.1}]
    nameservers: {addresses: [10.20.0.2, 10.20.0.3]}`, address))
	}
}

func TestNamespaceAndClusterAPI(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.ApplyExample("global-pools/platform", nil)

		// The /28 has 13 addresses: a VIP and 12 nodes.
		ml := s.ApplyExample("global-pools/cluster", site.Vars{"cluster": "ml", "namespace": "ml", "node_pools": site.Vars{"gpu": 12}})
		got := site.Outputs[clusterOutputs](ml)
		requireDistinctIn(t, "10.21.0.2-10.21.0.14", 12, got)
		require.Text(t, got.Endpoint, "https://10.21.0.")
		require.Text(t, ml.SetVars(site.Vars{"node_pools": site.Vars{"gpu": 13}}).ApplyError(), "No ips available")

		management := s.ApplyExample("global-pools/cluster-api", site.Vars{"cluster": "mgmt"})
		require.Document(t, "Cluster API", site.Outputs[struct{ Manifest string }](management).Manifest, `
apiVersion: ipam.cluster.x-k8s.io/v1alpha2
kind: GlobalInClusterIPPool
metadata: {name: mgmt-machines}
spec: {addresses: [10.20.2.0-10.20.2.63], prefix: 22, gateway: 10.20.0.1}`)
	})
}
