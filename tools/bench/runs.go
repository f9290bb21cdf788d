package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// phases are the commands of a whole run.
var phases = [][]string{{"apply", "-auto-approve"}, {"plan", "-detailed-exitcode"}, {"destroy", "-auto-approve"}}

// workspace returns an initialized directory in which the binary is the provider.
func (r *rig) workspace(cli testenv.CLI, binary string, p place, configuration string) *testenv.Runner {
	runner := must(testenv.NewRunner(cli, must(os.MkdirTemp(r.dir, "run-")), binary, p.env()...))
	check(runner.WriteFile("main.tf", testenv.RequiredProviders+configuration))
	must(runner.Exec("init"))
	return runner
}

func timed(runner *testenv.Runner, args ...string) float64 {
	return seconds(func() { must(runner.Exec(args...)) })
}

func (r *rig) idleProvider() string {
	binary := filepath.Join(r.dir, "terraform-provider-ipam")
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", binary, "./tools/bench/idle")
	build.Dir, build.Stderr = must(testenv.FindRoot()), os.Stderr
	check(build.Run())
	return binary
}

// wholeRun returns a trial of apply, plan and destroy, each in all the states at once.
func wholeRun(states ...*testenv.Runner) func() float64 {
	return func() float64 {
		return seconds(func() {
			for _, phase := range phases {
				share(len(states), len(states), func(i int) { must(states[i].Exec(phase...)) })
			}
		})
	}
}

// machines is a configuration of n machines, each of which takes the expression's value for each.key.
func machines(n int, address string) string {
	return fmt.Sprintf(`
locals { nodes = toset([for i in range(%d) : "worker-${i}"]) }
resource "terraform_data" "machine" {
  for_each = local.nodes
  input    = %s
}
`, n, address)
}

// countedMachines is the cheapest such configuration, and so the hardest baseline: a large
// for_each costs more than the provider does. Each machine takes its node's entry of the map.
func countedMachines(n int, addresses string) string {
	input := `"worker-${count.index}"`
	if addresses != "" {
		input = addresses + "[" + input + "]"
	}
	return fmt.Sprintf(`
locals { nodes = [for i in range(%d) : "worker-${i}"] }
resource "terraform_data" "machine" {
  count = %[1]d
  input = %s
}
`, n, input)
}

func machinesAlone(n int) string { return countedMachines(n, "") }

func groupIn(pool, owner string) string {
	return fmt.Sprintf(`
resource "ipam_node_group" "workers" {
  owner = %q
  pool  = %q
  name  = "workers"
  nodes = local.nodes
}
`, owner, pool)
}

func withGroup(n int, pool, owner string) string {
	return groupIn(pool, owner) + machines(n, "ipam_node_group.workers.addresses[each.key]")
}

func withGroupThroughLocal(n int) string {
	return groupIn("bench", "bench") + "locals { addresses = ipam_node_group.workers.addresses }" + countedMachines(n, "local.addresses")
}

func withSingles(n int, pool, owner string) string {
	return fmt.Sprintf(`
resource "ipam_node_ip" "worker" {
  for_each = local.nodes
  owner    = %q
  pool     = %q
  name     = each.key
}
`, owner, pool) + machines(n, "ipam_node_ip.worker[each.key].address")
}

func (r *rig) state(cli testenv.CLI, p place, configuration string) *testenv.Runner {
	return r.workspace(cli, must(testenv.BuildBinary()), p, configuration)
}

func benchGroups(r *rig) {
	for _, cli := range must(testenv.FindCLIs()) {
		configuration, p := groupIn("bench", "bench")+countedMachines(200, "ipam_node_group.workers.addresses"), r.newPlace(r.near)
		took := medians(2*r.repeats-1, wholeRun(r.state(cli, p, configuration)), wholeRun(r.state(cli, p, machinesAlone(200))),
			wholeRun(r.workspace(cli, r.idleProvider(), r.emptyPlace(r.file), configuration)))
		work := "A group of 200, " + cli.Name
		r.report(row{work: work, unit: "s", measured: took[0], baseline: took[1], against: "machines alone", atMost: 2.5})
		r.report(row{work: work, unit: "s", measured: took[0], baseline: took[2], against: "storeless provider", atMost: 1.15})
	}
}

func benchLargeGroups(r *rig) {
	for _, cli := range must(testenv.FindCLIs()) {
		configuration, p := withGroupThroughLocal(1000), r.newPlace(r.near)
		took := medians(r.repeats, wholeRun(r.state(cli, p, machinesAlone(1000))), wholeRun(r.state(cli, p, configuration)), wholeRun(r.state(cli, p.via(r.far), configuration)))
		for i, rt := range []route{r.near, r.far} {
			work := fmt.Sprintf("A group of 1,000 through a `local`, %s, %s", cli.Name, rt.name)
			r.report(row{work: work, unit: "s", measured: took[i+1], baseline: took[0], against: "machines alone", atMost: 1.6})
		}
	}
}

// benchSharedPool shows what eight states pay for drawing from one pool.
func benchSharedPool(r *rig) {
	const states, each = 8, 25
	p := r.emptyPlace(r.near)
	service := p.open()
	defer service.Close()
	for i := range states {
		must(service.CreatePool(ctx, model.Definition{Name: fmt.Sprint("p", i), Ranges: must(addrs.ParseRanges(fmt.Sprintf("10.%d.0.0/16", i)))}))
	}
	for _, cli := range must(testenv.FindCLIs()) {
		for _, c := range []struct {
			what          string
			configuration func(n int, pool, owner string) string
			atMost        float64
		}{{"a group of 25", withGroup, 1.3}, {"25 single resources", withSingles, 1.5}} {
			var together, apart []*testenv.Runner
			for i := range states {
				owner := fmt.Sprint("cluster-", i)
				together = append(together, r.state(cli, p.via(r.far), c.configuration(each, "p0", owner)))
				apart = append(apart, r.state(cli, p.via(r.far), c.configuration(each, fmt.Sprint("p", i), owner)))
			}
			took := medians(r.repeats, wholeRun(together...), wholeRun(apart...))
			work := fmt.Sprintf("Eight states with %s each in one pool, %s, %s", c.what, cli.Name, r.far.name)
			r.report(row{work: work, unit: "s", measured: took[0], baseline: took[1], against: "a pool each", atMost: c.atMost})
		}
	}
}

func benchPlanChecks(r *rig) {
	for _, cli := range must(testenv.FindCLIs()) {
		p, configuration := r.newPlace(r.far), withSingles(200, "bench", "bench")
		checked, unchecked := r.state(cli, p, configuration), r.state(cli, p, configuration)
		unchecked.Env = append(unchecked.Env, "IPAM_PLAN_CHECKS=off")
		took := medians(3*r.repeats, func() float64 { return timed(checked, "plan") }, func() float64 { return timed(unchecked, "plan") })
		work := fmt.Sprintf("A plan that creates 200 claims, %s, %s", cli.Name, r.far.name)
		r.report(row{work: work, unit: "s", measured: took[0], baseline: took[1], against: "checks off", atMost: 1.1})
	}
}
