package recovery_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

const recoveryPlatform = `
resource "ipam_pool" "lan" {
  name   = "lan"
  roles  = ["node", "vip", "vip_set", "prefix"]
  ranges = ["10.0.0.0/24"]
}`

// Cluster a takes addresses that cluster b gives up after the backup, so a's first apply must fail.
const (
	clusterABefore = `
provider "ipam" { owner = "a" }
resource "ipam_vip" "api" { ttl = "1d" }`
	clusterAAfter = clusterABefore + `
resource "ipam_node_ip" "heir" {
  for_each = toset(["10.0.0.200", "10.0.0.212"])
  address  = each.key
}
resource "ipam_node_group" "workers" {
  nodes  = ["w1", "w2"]
  within = ["10.0.0.1-9"]
}
resource "ipam_prefix" "pods" { cidr = "10.0.0.64/28" }
resource "ipam_pool" "child" {
  name   = "child"
  parent = ipam_prefix.pods.id
  ranges = [ipam_prefix.pods.cidr]
}
resource "ipam_node_ip" "inner" { pool = ipam_pool.child.id }`
	clusterB = `
provider "ipam" { owner = "b" }
resource "ipam_node_ip" "old" {
  count   = %d
  address = "10.0.0.200"
}
resource "ipam_vip_set" "services" {
  size   = %d
  within = ["10.0.0.210-212"]
}`
	clusterBChild = `
resource "ipam_prefix" "pods" { cidr = "10.0.0.64/28" }
resource "ipam_pool" "child" {
  name   = "former"
  parent = ipam_prefix.pods.id
  ranges = [ipam_prefix.pods.cidr]
}`
)

// estate is the directories and programs that the guide's commands expect.
type estate struct {
	*testenv.Workspace
	t   *testing.T
	bin string
}

func (e *estate) shell(script string) string {
	e.t.Helper()
	cmd := exec.Command("bash", "-c", script)
	cmd.Dir, cmd.Env = e.Dir, e.Command().Env
	cmd.Env = append(cmd.Env, "PATH="+e.bin+":"+os.Getenv("PATH"))
	process := testenv.Start(e.t, cmd)
	if err := process.Wait(); err != nil {
		e.t.Fatalf("%v\n%s", err, process.Stdout())
	}
	return process.Stdout()
}

func (e *estate) apply(dir, configuration string) {
	e.t.Helper()
	e.Write(dir+"/main.tf", testenv.RequiredProviders+configuration)
	e.shell(fmt.Sprintf("cd %s && { test -d .terraform || terraform init; } && terraform apply -auto-approve", dir))
}

// holdings says who holds what. A claim that the command restores gets a new id.
func holdings(t *testing.T, service *ipam.Service) map[string]string {
	t.Helper()
	claims, err := service.List(t.Context(), model.Filter{})
	require.NoError(t, err)
	held := map[string]string{}
	for _, c := range claims {
		key := c.ID.String() + c.Name
		if c.MadeBy == model.MadeByCommand {
			key = c.Name
		}
		held[key] = fmt.Sprint(c.Owner, c.Addresses())
	}
	return held
}

func TestStepsOfTheRecoveryGuide(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(filepath.Join(testenv.Root(t), "templates", "guides", "disaster-recovery.md.tmpl"))
	require.NoError(t, err)
	var steps []string
	for _, block := range regexp.MustCompile("(?s)```shell\n(.*?)```").FindAllSubmatch(guide, -1) {
		steps = append(steps, string(block[1]))
	}
	// After the first step, the pool must refuse a newcomer that has no witness.
	script := steps[0] + "(! IPAM_WITNESSES=off ipam claim node --owner new --name new 2>&1) | grep recovering\n" + strings.Join(steps[1:], "")

	clis := testenv.CLIs(t)
	for i, disaster := range []string{"snapshot restored", "consul lost", "export imported"} {
		t.Run(disaster, func(t *testing.T) {
			t.Parallel()
			cli, agent := clis[i%len(clis)], testenv.Consul(t, testenv.OnDisk())
			e := &estate{Workspace: testenv.NewWorkspace(t, cli, agent.Env()...), t: t, bin: t.TempDir()}
			require.NoError(t, os.Symlink(cli.Path, filepath.Join(e.bin, "terraform")))
			require.NoError(t, os.Symlink(testenv.Binary(t), filepath.Join(e.bin, "ipam")))
			const scaleUp = "ipam claim node --owner autoscaler "

			e.apply("platform", recoveryPlatform)
			e.apply("clusters/a", clusterABefore)
			e.apply("clusters/b", fmt.Sprintf(clusterB, 1, 3)+clusterBChild)
			e.shell("set -e; " + scaleUp + "--name kept --address 10.0.0.100; " + scaleUp + "--name gone --address 10.0.0.101; " +
				scaleUp + "--name again --address 10.0.0.102; ipam export > backup.jsonl")
			snapshot, err := agent.SaveSnapshot()
			require.NoError(t, err)

			e.apply("clusters/b", fmt.Sprintf(clusterB, 0, 2))
			e.apply("clusters/a", clusterAAfter)
			e.shell("set -e; ipam release --owner autoscaler --name gone; " + scaleUp + "--name new --address 10.0.0.101; " +
				"ipam release --owner autoscaler --name again; " + scaleUp + "--name again --address 10.0.0.103")
			e.Write("machines.txt", "kept lan 10.0.0.100\nnew lan 10.0.0.101\nagain lan 10.0.0.103\n")
			before := holdings(t, site.Open(t, connect.Settings{Consul: &connect.Consul{Address: agent.Address}}))

			if disaster == "snapshot restored" {
				require.NoError(t, agent.RestoreSnapshot(snapshot))
			} else {
				agent.Close()
				agent = testenv.Consul(t)
				e.Env = agent.Env()
			}
			if disaster == "export imported" {
				e.shell("ipam import backup.jsonl")
			}
			service := site.Open(t, connect.Settings{Consul: &connect.Consul{Address: agent.Address}})
			if maps.Equal(holdings(t, service), before) {
				t.Fatal("the disaster lost nothing")
			}

			output := e.shell(script)
			if after := holdings(t, service); !maps.Equal(after, before) {
				t.Errorf("before: %v\nafter:  %v", before, after)
			}
			if regexp.MustCompile(`[1-9]\d* to (add|destroy)`).MatchString(output) {
				t.Errorf("a resource was replaced:\n%s", output)
			}
			site.Claim(t, service, site.Node("new"))
		})
	}
}
