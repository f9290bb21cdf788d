package examples_test

import (
	"fmt"
	"io"
	"net"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"go.yaml.in/yaml/v3"

	"terraform-provider-ipam/internal/testing/testenv"
)

type balancerOutputs struct {
	Endpoint string
	File     struct{ Path, Content string }
}

func TestControlPlaneBalancer(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		port := testenv.FreePort(t)
		s.ApplyExample("control-plane/platform", site.Vars{"network": "127.40.0.0/24"})
		balancer := s.ApplyExample("control-plane/balancer", site.Vars{"cluster": "red", "port": port, "interface": broadcastInterface(t)})
		early := site.Outputs[balancerOutputs](balancer)
		require.Equal(t, "the endpoint before any node", early.Endpoint, fmt.Sprint("127.40.0.2:", port))
		require.Equal(t, "members before any node", reachedThroughHAProxy(t, balancer), nil)

		nodes := s.ApplyExample("control-plane/nodes", site.Vars{"cluster": "red"})
		cluster := site.Outputs[struct {
			API   string `json:"api_address"`
			Nodes map[string]string
		}](nodes)
		require.Equal(t, "the VIP as the nodes see it", cluster.API, "127.40.0.2")
		for name, address := range cluster.Nodes {
			serveName(t, fmt.Sprint(address, ":", port), name)
		}
		s.ApplyExample("control-plane/nodes", site.Vars{"cluster": "blue", "nodes": site.Vars{"stranger": "control-plane"}})
		serveName(t, fmt.Sprint("127.40.0.7:", port), "stranger")
		balancer.Apply()
		require.Equal(t, "members", reachedThroughHAProxy(t, balancer), []string{"cp-1", "cp-2", "cp-3"})

		// cp-2 goes on listening, so only the configuration keeps it out.
		nodes.SetVars(site.Vars{"nodes": site.Vars{"cp-1": "control-plane", "cp-3": "control-plane"}}).Apply()
		balancer.Apply()
		require.Equal(t, "members after scaling down", reachedThroughHAProxy(t, balancer), []string{"cp-1", "cp-3"})

		keepalived := swapModule(balancer, "haproxy", "keepalived")
		require.Equal(t, "the endpoint after a swap", keepalived.Endpoint, early.Endpoint)
		require.Text(t, testenv.Unwrap(keepalived.File.Content), fmt.Sprintf(
			"unicast_peer { @^cp-1 %s @^cp-3 %s } virtual_ipaddress { 127.40.0.2 }", cluster.Nodes["cp-1"], cluster.Nodes["cp-3"]))
		checkKeepalived(t, balancer, keepalived.File.Content, "cp-1", "cp-3")

		settings := kubeVIPSettings(t, swapModule(balancer, "keepalived", "kube-vip").File.Content)
		require.Equal(t, "kube-vip's endpoint", settings["address"]+":"+settings["port"], early.Endpoint)
		require.Equal(t, "kube-vip's prefix length", settings["vip_subnet"], "32")
	})
}

func TestBalancerModulesShareTheirInputs(t *testing.T) {
	files := site.ExampleFiles(t)
	require.Text(t, files["modules/haproxy/variables.tf"], `variable "members"`)
	for _, module := range []string{"keepalived", "kube-vip"} {
		require.Equal(t, module, files["modules/"+module+"/variables.tf"], files["modules/haproxy/variables.tf"])
	}
}

func TestBalancerModulesTakeIPv6AndRefuseBadInput(t *testing.T) {
	t.Parallel()
	s := site.New(t).Using(testenv.CLIs(t)[1])
	type file struct{ Content string }
	members := []site.Vars{{"name": "cp-1.example.com", "address": "fd00::11"}, {"name": "cp-2", "address": "fd00::12"}}
	inputs := site.Vars{"address": "fd00::2", "interface": broadcastInterface(t), "members": members}

	haproxy := s.ApplyExample("modules/haproxy", inputs)
	haproxy.Write("haproxy.cfg", site.Outputs[file](haproxy).Content)
	require.NoError(t, testenv.Start(t, exec.Command("haproxy", "-c", "-f", filepath.Join(haproxy.Dir, "haproxy.cfg"))).Wait())

	keepalived := s.ApplyExample("modules/keepalived", inputs)
	checkKeepalived(t, keepalived, site.Outputs[file](keepalived).Content, "cp-1", "cp-2")
	keepalived.SetVars(site.Vars{"members": members[:1]}).Apply()
	checkKeepalived(t, keepalived, site.Outputs[file](keepalived).Content, "cp-1")

	haproxy.SetVars(site.Vars{"members": []site.Vars{{"name": "cp-1\n  stats enable", "address": "fd00::11"}}})
	require.Text(t, haproxy.ApplyError(), "must be a host name")
	for _, port := range []float64{1.5, 70000} {
		require.Text(t, keepalived.SetVars(site.Vars{"port": port}).ApplyError(), "whole number from 1 to 65535")
	}
}

func swapModule(balancer *site.State, from, to string) balancerOutputs {
	balancer.T.Helper()
	balancer.Edit("main.tf", "modules/"+from, "modules/"+to)
	balancer.Init()
	balancer.Apply()
	return site.Outputs[balancerOutputs](balancer)
}

// serveName stands in for an API server: it tells each caller its name.
func serveName(t *testing.T, address, name string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, name)
			_ = conn.Close()
		}
	}()
}

// reachedThroughHAProxy runs HAProxy on the balancer's file and returns who answers at the VIP.
func reachedThroughHAProxy(t *testing.T, balancer *site.State) []string {
	t.Helper()
	rendered := site.Outputs[balancerOutputs](balancer)
	balancer.Write("haproxy.cfg", rendered.File.Content)
	haproxy := testenv.Start(t, exec.Command("haproxy", "-db", "-f", filepath.Join(balancer.Dir, "haproxy.cfg")))
	defer haproxy.Close()

	var names []string
	deadline := time.Now().Add(time.Minute)
	for requests := 0; requests < 12; {
		conn, err := net.Dial("tcp", rendered.Endpoint)
		if err != nil {
			if time.Now().After(deadline) {
				t.Fatalf("%v\n%s", err, haproxy.Stderr())
			}
			time.Sleep(20 * time.Millisecond)
			continue
		}
		requests++
		require.NoError(t, conn.SetReadDeadline(deadline))
		if name, _ := io.ReadAll(conn); len(name) > 0 {
			names = append(names, string(name))
		}
		_ = conn.Close()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkKeepalived has keepalived read the file as each host would. It starts no VRRP.
func checkKeepalived(t *testing.T, in *site.State, content string, hosts ...string) {
	t.Helper()
	in.Write("keepalived.conf", content)
	for _, host := range hosts {
		check := exec.Command("keepalived", "--config-test", "--config-id", host, "--use-file", filepath.Join(in.Dir, "keepalived.conf"))
		require.NoError(t, testenv.Start(t, check).Wait())
	}
}

// broadcastInterface names an interface for keepalived's check, which refuses a missing one and loopback.
func broadcastInterface(t *testing.T) string {
	t.Helper()
	interfaces, err := net.Interfaces()
	require.NoError(t, err)
	const wanted = net.FlagUp | net.FlagBroadcast | net.FlagMulticast
	for _, candidate := range interfaces {
		if candidate.Flags&wanted == wanted {
			return candidate.Name
		}
	}
	t.Fatal("keepalived's check needs a network interface other than loopback")
	return ""
}

func kubeVIPSettings(t *testing.T, manifest string) map[string]string {
	t.Helper()
	var pod struct {
		Spec struct {
			Containers []struct{ Env []map[string]any }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(manifest), &pod))
	require.Equal(t, "containers", len(pod.Spec.Containers), 1)
	settings := map[string]string{}
	for _, entry := range pod.Spec.Containers[0].Env {
		value, ok := entry["value"].(string)
		if !ok {
			t.Fatalf("Kubernetes takes only strings in env: %v", entry)
		}
		settings[fmt.Sprint(entry["name"])] = value
	}
	return settings
}
