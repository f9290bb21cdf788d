package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"

	"terraform-provider-ipam/internal/testenv"
)

// cost is what one run of the command took.
type cost struct{ Seconds, Megabytes float64 }

// measure runs the command from a fresh process, because a child's peak memory starts at its parent's.
func (p place) measure(output io.Writer, args ...string) (c cost) {
	report := p.file + ".cost"
	cmd := exec.Command(must(os.Executable()), append([]string{"-measure", report, must(testenv.BuildBinary())}, args...)...)
	cmd.Stdout = output
	p.run(cmd)
	check(json.Unmarshal(must(os.ReadFile(report)), &c))
	return c
}

func runMeasured(report string, args []string) {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	c := cost{Seconds: seconds(func() { check(cmd.Run()) })}
	c.Megabytes = float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
	if runtime.GOOS == "darwin" {
		c.Megabytes /= 1 << 10
	}
	check(os.WriteFile(report, must(json.Marshal(c)), 0o600))
}

// benchBulk compares the time for each claim at two sizes: linear work has a ratio of 1.
func benchBulk(r *rig) {
	const linearWithin = 1.5
	for _, rt := range []route{r.near, r.file} {
		costs := map[string][]cost{}
		for _, n := range []int{crowd / 10, crowd + 100} {
			p, copied, backup := r.crowded(rt, n), r.emptyPlace(rt), must(os.Create(filepath.Join(r.dir, "backup.jsonl")))
			record := func(at place, output io.Writer, args ...string) {
				c := at.measure(output, args...)
				costs[args[0]] = append(costs[args[0]], cost{c.Seconds / float64(n), c.Megabytes})
			}
			record(p, nil, "list")
			record(p, nil, "check")
			record(p, backup, "export")
			check(backup.Close())
			record(copied, nil, "import", backup.Name())
			record(copied, nil, "gc", "--yes")
		}
		for _, name := range []string{"list", "check", "gc", "export", "import"} {
			small, large := costs[name][0], costs[name][1]
			work := fmt.Sprintf("`ipam %s` of 100,000 claims, %s", name, rt.name)
			r.report(row{work: work, unit: "µs each", measured: 1e6 * large.Seconds, baseline: 1e6 * small.Seconds, against: "of 10,000", atMost: linearWithin})
			r.report(row{work: "The same: peak memory", unit: "MB", measured: large.Megabytes, atMost: 256})
		}
	}
}
