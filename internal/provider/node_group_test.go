package provider_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func group(nodes []string, arguments ...string) string {
	list := require.Must(json.Marshal(append([]string{}, nodes...)))
	return block("ipam_node_group", "g", append(arguments, `name = "workers"`, "nodes = "+string(list))...)
}

func machines(arguments ...string) string {
	return "locals { g = ipam_node_group.g }\n" + block("terraform_data", "machine", append(arguments, "for_each = toset(local.g.nodes)",
		"triggers_replace = [local.g.addresses[each.key], local.g.address_cidrs[each.key], local.g.prefix_lengths[each.key], local.g.gateways[each.key], local.g.dns_servers]")...)
}

func TestAddingAndRemovingNodesLeavesTheOthersAlone(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		seed := rand.Uint64()
		t.Log("seed", seed)
		random := rand.New(rand.NewPCG(seed, 0))
		st := s.Pool("lan", "10.0.0.0/29, 10.0.1.0/28").State("prod", "")
		for round := range 6 {
			before, want := s.Holdings(), map[string]string{}
			var nodes []string
			for i := range 10 {
				name := fmt.Sprint("w", i)
				_, was := before[name]
				// Round 3 scales to zero.
				is := round != 3 && random.IntN(3) > 0
				if is {
					nodes = append(nodes, name)
				}
				if is != was {
					want[fmt.Sprintf("terraform_data.machine[%q]", name)] = map[bool]string{true: "create", false: "delete"}[is]
				}
			}
			st.Set(group(nodes) + machines())
			planned := site.Actions(st.Plan())
			delete(planned, "ipam_node_group.g")
			require.Equal(t, "machines that change", planned, want)
			st.Apply(testenv.PlanFile)
			after := s.Holdings()
			require.Equal(t, "nodes", slices.Sorted(maps.Keys(after)), nodes)
			for name, address := range after {
				if held, ok := before[name]; ok {
					require.Equal(t, name, address, held)
				}
			}
		}
		st.RequireEmptyPlan()
		s.OK("check")
	})
}

func TestNobodyGetsARemovedNodesAddressWhileItsMachineGoes(t *testing.T) {
	t.Parallel()
	// The machine's destroy says that it has begun, and waits to be let go.
	const slowDestroy = `provisioner "local-exec" {
  when    = destroy
  command = "touch going; until [ -e gone ]; do sleep 0.05; done"
}`
	for _, createFirst := range []bool{false, true} {
		t.Run(fmt.Sprint("create_before_destroy=", createFirst), func(t *testing.T) {
			t.Parallel()
			site.EachCLI(t, func(t *testing.T, s *site.Site) {
				machine := machines(slowDestroy, fmt.Sprintf("lifecycle { create_before_destroy = %t }", createFirst))
				st := s.Pool("lan", "10.0.0.1-2").State("prod", group([]string{"a", "b"})+machine)
				st.Apply()
				st.Set(group([]string{"a"}) + machine)
				apply := st.StartApply()
				require.Eventually(t, "the machine is going", func() bool {
					_, err := os.Stat(filepath.Join(st.Dir, "going"))
					return err == nil
				})
				require.Equal(t, "the group has shrunk", s.Holdings()["b"] == "", createFirst)
				s.Exits(3, "", "claim", "node", "--owner", "rival", "--name", "b")
				st.Write("gone", "")
				require.NoError(t, apply.Wait())

				st.Set(group([]string{"a", "b"}) + machine)
				st.Apply()
				require.Equal(t, "the node that came back", s.Holdings()["b"], "10.0.0.2")
			})
		})
	}
}

func TestAGroupsLifecycle(t *testing.T) {
	t.Parallel()
	nodes := []string{"w10", "w2", "w1"}
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		const listed = `
data "ipam_claims" "all" { depends_on = [ipam_node_group.g] }
output "listed" { value = [for c in data.ipam_claims.all.claims : "${c.kind} ${c.name} ${c.group} ${c.id == local.g.id}"] }`
		st := s.Pool("lan", "10.0.0.0/24").State("prod", group(nodes, `pinned = { w10 = "10.0.0.1" }`)+machines()+listed)
		st.Apply()
		held := map[string]string{"w10": "10.0.0.1", "w1": "10.0.0.2", "w2": "10.0.0.3"}
		require.Equal(t, "addresses", s.Holdings(), held)
		require.Equal(t, "ipam_claims", slices.Sorted(slices.Values(site.Outputs[struct{ Listed []string }](st).Listed)),
			[]string{"node w1 workers true", "node w10 workers true", "node w2 workers true"})

		// Nodes that are not known yet change nothing.
		st.Set(block("terraform_data", "late", "input = 0") + machines() + block("ipam_node_group", "g", `name = "workers"`,
			`pinned = { w10 = "10.0.0.1" }`, `nodes = ["w1", "w2", "w1${terraform_data.late.output}"]`))
		require.Text(t, st.Apply(), "Nodes are not known yet", "1 added, 0 changed, 0 destroyed")

		st.Set(group(nodes) + machines())
		s.ReleaseByHand(model.Filter{Owner: "prod"})
		require.Text(t, st.Apply(), "Claim is lost", "0 added, 1 changed, 1 destroyed")
		require.Equal(t, "restored", s.Holdings(), held)

		s.ReleaseByHand(model.Filter{Owner: "prod"})
		s.Take("rival", "lan", "10.0.0.3")
		require.Text(t, st.ApplyError(), "Claim is taken", `"w2"`, "pin")
		st.Set(group(nodes, `pinned = { w2 = "10.0.0.50" }`) + machines())
		require.Text(t, st.Apply(), "1 added, 1 changed, 1 destroyed")
		held["w2"], held["rival"] = "10.0.0.50", "10.0.0.3"
		require.Equal(t, "after moving one node", s.Holdings(), held)

		st.Run("state", "rm", "ipam_node_group.g")
		st.Set(group(nodes) + machines() + "import {\nto = ipam_node_group.g\nid = \"lan/10.0.0.2\"\n}")
		require.Text(t, st.Apply(), "1 imported, 0 added, 0 changed, 0 destroyed")
		if s.CLI.Name == "terraform" {
			st.Write("all.tfquery.hcl", `list "ipam_node_group" "all" { provider = ipam }`)
			require.Text(t, st.Run("query"), "prod workers")
		}
		st.Destroy()
		require.Equal(t, "after destroy", s.Holdings(), map[string]string{"rival": "10.0.0.3"})
	})
}

func TestAGroupOfAThousandTakesAFewRequests(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/16")
	st := s.State("prod", block("ipam_node_group", "g", `pool = "lan"`, `nodes = [for i in range(1000) : "worker-${i}"]`))
	var requests atomic.Int64
	s.SetHook(func(testenv.Request) testenv.Action {
		requests.Add(1)
		return testenv.Pass()
	})
	st.Apply()
	applying := requests.Swap(0)
	st.RequireEmptyPlan()
	if refreshing := requests.Load(); applying > 12 || refreshing > 4 {
		t.Errorf("the apply took %d requests, and the refresh %d", applying, refreshing)
	}
	require.Equal(t, "the last node", s.Holdings()["worker-999"], "10.0.3.232")
}

// As when the removed block is forgotten, and the old resource is destroyed or updated after the merge.
func TestANodeClaimThatWasMergedCannotTouchItsGroup(t *testing.T) {
	t.Parallel()
	s, ctx := site.OnFile(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 2), t.Context()
	nodes, held := s.Claims(model.Filter{}), s.Holdings()
	imported := require.Must(s.Core.FindGroup(ctx, nodes[0].ID.String()+","+nodes[1].ID.String()))
	require.Must(s.Core.Update(ctx, imported.Held(), model.Request{Spec: imported.Spec, Nodes: imported.Nodes}))
	require.Equal(t, "status", require.Must(s.Core.Refresh(ctx, nodes[0].Held())).Status, model.StatusTaken)
	for _, node := range nodes {
		_, err := s.Core.Update(ctx, node.Held(), model.Request{Spec: node.Spec})
		require.Error(t, err, "is now held")
		require.NoError(t, s.Core.Release(ctx, node.Held()))
	}
	require.Equal(t, "addresses", s.Holdings(), held)
}
