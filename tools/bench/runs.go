package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"terraform-provider-ipam/internal/testing/testenv"
)

// phases are the commands of a whole run.
var phases = [][]string{{"apply", "-auto-approve"}, {"plan", "-detailed-exitcode"}, {"destroy", "-auto-approve"}}

func claimsOf(resource string, count int, arguments string) string {
	return fmt.Sprintf("resource %q \"c\" {\ncount = %d\nowner = \"bench\"\nname = \"c-${count.index}\"\npool = \"bench\"\n%s\n}\n", resource, count, arguments)
}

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

// compareRuns times whole runs on each route, and with the provider that does nothing.
// Each result holds the median seconds of every phase; the idle provider's comes first.
func (r *rig) compareRuns(cli testenv.CLI, configuration string, repeats int, routes ...route) [][]float64 {
	runners := []*testenv.Runner{r.workspace(cli, r.idleProvider(), r.emptyPlace(r.file), configuration)}
	for _, rt := range routes {
		runners = append(runners, r.workspace(cli, must(testenv.BuildBinary()), r.newPlace(rt), configuration))
	}
	var trials []func() float64
	for _, phase := range phases {
		for _, runner := range runners {
			trials = append(trials, func() float64 { return timed(runner, phase...) })
		}
	}
	results := make([][]float64, len(runners))
	for i, took := range medians(repeats, trials...) {
		results[i%len(runners)] = append(results[i%len(runners)], took)
	}
	return results
}

func (r *rig) reportRuns(work string, cli testenv.CLI, configuration string, repeats int, hasTargets bool) {
	routes := []route{r.near, r.far, r.file}
	results := r.compareRuns(cli, configuration, repeats, routes...)
	for i, rt := range routes {
		own, idle := results[i+1], results[0]
		var ratios []string
		for phase := range phases {
			ratios = append(ratios, fmt.Sprintf("%.2f", own[phase]/idle[phase]))
		}
		w := row{
			work: fmt.Sprintf("%s, %s, %s", work, cli.Name, rt.name), parts: " (" + strings.Join(ratios, ", ") + ")",
			unit: "s", measured: own[0] + own[1] + own[2], baseline: idle[0] + idle[1] + idle[2], against: "idle provider",
		}
		if hasTargets {
			w.atMost, w.charted = map[route]float64{r.near: 1.15, r.far: 1.5, r.file: 1.15}[rt], cli.Name == "terraform" && rt != r.file
		}
		r.report(w)
	}
}

func benchRuns(r *rig) {
	for _, cli := range must(testenv.FindCLIs()) {
		r.reportRuns("200 nodes", cli, claimsOf("ipam_node_ip", 200, ""), r.repeats, true)
	}
}

func benchLargeRuns(r *rig) {
	for _, cli := range must(testenv.FindCLIs()) {
		r.reportRuns("2,000 nodes", cli, claimsOf("ipam_node_ip", 2000, ""), 1, true)
	}
}

// benchKinds runs the other claims together, at a size that nothing was tuned to.
func benchKinds(r *rig) {
	configuration := claimsOf("ipam_vip", 47, "") + claimsOf("ipam_vip_set", 47, "size = 11") + claimsOf("ipam_prefix", 47, "prefix_length = 26")
	for _, cli := range must(testenv.FindCLIs()) {
		r.reportRuns("47 each of VIPs, sets and prefixes", cli, configuration, min(r.repeats, 3), false)
	}
}

func benchRequests(r *rig) {
	const claims = 200
	requestsOf := func(work func()) float64 {
		r.proxy.ResetRequests()
		work()
		return float64(r.proxy.Requests())
	}
	for _, cli := range must(testenv.FindCLIs()) {
		runner := r.workspace(cli, must(testenv.BuildBinary()), r.newPlace(r.far), claimsOf("ipam_node_ip", claims, ""))
		var trials []func() float64
		for _, phase := range phases {
			trials = append(trials, func() float64 { return requestsOf(func() { timed(runner, phase...) }) })
		}
		counts := medians(min(r.repeats, 3), trials...)
		r.report(row{work: "200 creates at 20 ms, " + cli.Name, unit: "requests", measured: counts[0], atMost: 60})
		r.report(row{work: "Each refresh at 20 ms, " + cli.Name, unit: "requests", measured: counts[1] / claims, atMost: 1})
	}
	for _, held := range []int{0, 700, 20_000} {
		p := r.newPlace(r.near)
		p.fill(held)
		cold := requestsOf(func() { p.via(r.far).command("claim", "node", "--owner", "bench", "--name", "cold") })
		r.report(row{work: fmt.Sprintf("A cold `ipam claim` beside %d claims", held), unit: "requests", measured: cold, atMost: 6})
	}
}
