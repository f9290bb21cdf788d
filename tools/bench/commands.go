package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"terraform-provider-ipam/internal/testing/testenv"
)

// command runs the ipam command, and returns the milliseconds that it took.
func (p place) command(args ...string) float64 {
	return p.run(exec.Command(must(testenv.BuildBinary()), args...))
}

func (p place) run(cmd *exec.Cmd) float64 {
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = testenv.Environ(p.env()...), &complaints
	return 1000 * seconds(func() {
		if err := cmd.Run(); err != nil {
			panic(fmt.Sprint(cmd.Args, err, complaints.String()))
		}
	})
}

func (p place) commandTrial(args ...string) func() float64 {
	return func() float64 { return p.command(args...) }
}

// crowded returns a place with n claims, all past their lease.
func (r *rig) crowded(rt route, n int) place {
	p := r.newPlace(rt)
	p.fill(n)
	return p
}

// benchCommands times the small commands, at a size that nothing was tuned to.
func benchCommands(r *rig) {
	state, inventory := filepath.Join(r.dir, "empty.tfstate"), filepath.Join(r.dir, "machines.txt")
	check(os.WriteFile(state, []byte(`{"version": 4, "terraform_version": "1.11.0", "serial": 1, "lineage": "bench", "resources": []}`), 0o600))
	check(os.WriteFile(inventory, []byte("vm\n"), 0o600))
	for _, rt := range []route{r.near, r.file} {
		p := r.crowded(rt, 3777)
		commands := [][]string{
			{"--version"},
			{"claim", "node", "--owner", "bench", "--name", "vm", "--ttl", "1h"},
			{"reconcile", "--owner", "bench", "--live", inventory},
			{"renew", "--owner", "crowd-7"},
			{"orphans", "--owner", "crowd-7", "--state", state},
			{"map", "bench"},
			{"release", "--owner", "bench", "--name", "vm"},
		}
		var trials []func() float64
		for _, args := range commands {
			trials = append(trials, p.commandTrial(args...))
		}
		took := medians(r.repeats, trials...)
		for i := 1; i < len(commands); i++ {
			r.report(row{work: fmt.Sprintf("`ipam %s` beside 3,777 claims, %s", commands[i][0], rt.name), unit: "ms", measured: took[i], baseline: took[0], against: "start-up"})
		}
	}
}

// benchQueries shows that a look at one owner does not pay for the claims of others.
func benchQueries(r *rig) {
	for _, rt := range []route{r.near, r.file} {
		few, many := r.crowded(rt, 200), r.crowded(rt, crowd+100)
		compare := func(what string, repeats int, trial func(place) func() float64) {
			took := medians(repeats, trial(many), trial(few))
			r.report(row{work: what + " beside 100,000 claims, " + rt.name, unit: "ms", measured: took[0], baseline: took[1], against: "beside 100", atMost: 2})
		}
		for _, args := range [][]string{{"list", "--owner", "crowd-0"}, {"whois", "10.0.0.50"}, {"pools"}} {
			compare("`ipam "+strings.Join(args[:min(2, len(args))], " ")+"`", 3*r.repeats, func(p place) func() float64 { return p.commandTrial(args...) })
		}
		for _, cli := range must(testenv.FindCLIs()) {
			compare("`ipam_claims` by owner, "+cli.Name+",", r.repeats, func(p place) func() float64 {
				runner := r.workspace(cli, must(testenv.BuildBinary()), p, `data "ipam_claims" "own" { owner = "crowd-0" }`)
				return func() float64 { return 1000 * timed(runner, "plan") }
			})
		}
	}
}
