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

	"go.yaml.in/yaml/v3"

	"terraform-provider-ipam/internal/testing/testenv"
)

type balancerOutputs struct {
	Endpoint string
	File     struct{ Path, Content string }
}

func TestControlPlaneBalancer(t *testing.T) {
	eachCLI(t, func(t *testing.T, site site) {
		port := testenv.FreePort(t)
		site.apply("control-plane/platform", vars{"network": "127.40.0.0/24"})
		balancer := site.apply("control-plane/balancer", vars{"cluster": "red", "port": port, "interface": broadcastInterface(t)})
		early := outputs[balancerOutputs](balancer)
		requireEqual(t, "the endpoint before any node", early.Endpoint, fmt.Sprint("127.40.0.2:", port))
		requireEqual(t, "members before any node", reachedThroughHAProxy(t, balancer), nil)

		nodes := site.apply("control-plane/nodes", vars{"cluster": "red"})
		cluster := outputs[struct {
			API   string `json:"api_address"`
			Nodes map[string]string
		}](nodes)
		requireEqual(t, "the VIP as the nodes see it", cluster.API, "127.40.0.2")
		for name, address := range cluster.Nodes {
			serveName(t, fmt.Sprint(address, ":", port), name)
		}
		site.apply("control-plane/nodes", vars{"cluster": "blue", "nodes": vars{"stranger": "control-plane"}})
		serveName(t, fmt.Sprint("127.40.0.7:", port), "stranger")
		balancer.Apply()
		requireEqual(t, "members", reachedThroughHAProxy(t, balancer), []string{"cp-1", "cp-2", "cp-3"})

		// cp-2 goes on listening, so only the configuration keeps it out.
		nodes.set(vars{"nodes": vars{"cp-1": "control-plane", "cp-3": "control-plane"}}).Apply()
		balancer.Apply()
		requireEqual(t, "members after scaling down", reachedThroughHAProxy(t, balancer), []string{"cp-1", "cp-3"})

		keepalived := swapModule(balancer, "haproxy", "keepalived")
		requireEqual(t, "the endpoint after a swap", keepalived.Endpoint, early.Endpoint)
		requireText(t, testenv.Unwrap(keepalived.File.Content), fmt.Sprintf(
			"unicast_peer { @^cp-1 %s @^cp-3 %s } virtual_ipaddress { 127.40.0.2 }", cluster.Nodes["cp-1"], cluster.Nodes["cp-3"]))
		checkKeepalived(t, balancer, keepalived.File.Content, "cp-1", "cp-3")

		settings := kubeVIPSettings(t, swapModule(balancer, "keepalived", "kube-vip").File.Content)
		requireEqual(t, "kube-vip's endpoint", settings["address"]+":"+settings["port"], early.Endpoint)
		requireEqual(t, "kube-vip's prefix length", settings["vip_subnet"], "32")
	})
}

func TestBalancerModulesShareTheirInputs(t *testing.T) {
	files := exampleFiles(t)
	requireText(t, files["modules/haproxy/variables.tf"], `variable "members"`)
	for _, module := range []string{"keepalived", "kube-vip"} {
		requireEqual(t, module, files["modules/"+module+"/variables.tf"], files["modules/haproxy/variables.tf"])
	}
}

func TestBalancerModulesTakeIPv6AndRefuseConfigurationAsAName(t *testing.T) {
	t.Parallel()
	site := site{t: t, cli: testenv.CLIs(t)[1]}
	type file struct{ Content string }
	members := []vars{{"name": "cp-1.example.com", "address": "fd00::11"}, {"name": "cp-2", "address": "fd00::12"}}
	inputs := vars{"address": "fd00::2", "interface": broadcastInterface(t), "members": members}

	haproxy := site.apply("modules/haproxy", inputs)
	haproxy.Write("haproxy.cfg", outputs[file](haproxy).Content)
	must(t, testenv.Start(t, exec.Command("haproxy", "-c", "-f", filepath.Join(haproxy.Dir, "haproxy.cfg"))).Wait())

	keepalived := site.apply("modules/keepalived", inputs)
	checkKeepalived(t, keepalived, outputs[file](keepalived).Content, "cp-1", "cp-2")
	keepalived.set(vars{"members": members[:1]}).Apply()
	checkKeepalived(t, keepalived, outputs[file](keepalived).Content, "cp-1")

	haproxy.set(vars{"members": []vars{{"name": "cp-1\n  stats enable", "address": "fd00::11"}}})
	requireText(t, haproxy.ApplyError(), "must be a host name")
}

func swapModule(balancer *state, from, to string) balancerOutputs {
	balancer.t.Helper()
	balancer.edit("main.tf", "modules/"+from, "modules/"+to)
	balancer.Init()
	balancer.Apply()
	return outputs[balancerOutputs](balancer)
}

// serveName stands in for an API server: it tells each caller its name.
func serveName(t *testing.T, address, name string) {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	must(t, err)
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
func reachedThroughHAProxy(t *testing.T, balancer *state) []string {
	t.Helper()
	rendered := outputs[balancerOutputs](balancer)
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
		must(t, conn.SetReadDeadline(deadline))
		if name, _ := io.ReadAll(conn); len(name) > 0 {
			names = append(names, string(name))
		}
		_ = conn.Close()
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// checkKeepalived has keepalived read the file as each host would. It starts no VRRP.
func checkKeepalived(t *testing.T, in *state, content string, hosts ...string) {
	t.Helper()
	in.Write("keepalived.conf", content)
	for _, host := range hosts {
		check := exec.Command("keepalived", "--config-test", "--config-id", host, "--use-file", filepath.Join(in.Dir, "keepalived.conf"))
		must(t, testenv.Start(t, check).Wait())
	}
}

// broadcastInterface names an interface for keepalived's check, which refuses a missing one and loopback.
func broadcastInterface(t *testing.T) string {
	t.Helper()
	interfaces, err := net.Interfaces()
	must(t, err)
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
	must(t, yaml.Unmarshal([]byte(manifest), &pod))
	requireEqual(t, "containers", len(pod.Spec.Containers), 1)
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
