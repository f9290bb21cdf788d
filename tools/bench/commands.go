package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"terraform-provider-ipam/internal/testenv"
)

// cost is what one run of the command took.
type cost struct{ milliseconds, megabytes float64 }

func (p place) command(args ...string) cost { return p.commandTo(nil, args...) }

func (p place) commandTo(output io.Writer, args ...string) cost {
	var complaints strings.Builder
	cmd := exec.Command(must(testenv.BuildBinary()), args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Environ(p.env()...), output, &complaints
	took := seconds(func() {
		if err := cmd.Run(); err != nil {
			panic(fmt.Sprint(args, err, complaints.String()))
		}
	})
	return cost{milliseconds: 1000 * took, megabytes: peakMegabytes(cmd.ProcessState)}
}

func peakMegabytes(state *os.ProcessState) float64 {
	peak := float64(state.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS == "darwin" {
		return peak / (1 << 20)
	}
	return peak / (1 << 10)
}

func (p place) commandTrial(args ...string) func() float64 {
	return func() float64 { return p.command(args...).milliseconds }
}

// crowded returns a place with n claims, all past their lease.
func (r *rig) crowded(rt route, n int) place {
	key := fmt.Sprint(rt.name, n)
	if _, filled := r.crowds[key]; !filled {
		r.crowds[key] = r.newPlace(rt)
		r.crowds[key].fill(n)
	}
	return r.crowds[key]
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

// benchBulk compares the time for each claim at two sizes: linear work has a ratio of 1.
func benchBulk(r *rig) {
	const linearWithin = 1.5
	for _, rt := range []route{r.near, r.file} {
		costs := map[string][]cost{}
		for _, n := range []int{crowd / 10, crowd + 100} {
			p, backup := r.crowded(rt, n), must(os.Create(filepath.Join(r.dir, "backup.jsonl")))
			record := func(name string, c cost) {
				costs[name] = append(costs[name], cost{1000 * c.milliseconds / float64(n), c.megabytes})
			}
			record("list", p.command("list"))
			record("check", p.command("check"))
			record("export", p.commandTo(backup, "export"))
			check(backup.Close())
			copied := r.emptyPlace(rt)
			record("import", copied.command("import", backup.Name()))
			record("gc", copied.command("gc", "--yes"))
		}
		for _, name := range []string{"list", "check", "gc", "export", "import"} {
			small, large := costs[name][0], costs[name][1]
			work := fmt.Sprintf("`ipam %s` of 100,000 claims, %s", name, rt.name)
			r.report(row{work: work, unit: "µs a claim", measured: large.milliseconds, baseline: small.milliseconds, against: "of 10,000", atMost: linearWithin})
			r.report(row{work: work + ": peak memory", unit: "MB", measured: large.megabytes, atMost: 256})
		}
	}
}
