package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"terraform-provider-ipam/internal/testing/testenv"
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
		small, large := r.bulkCosts(rt, crowd/10), r.bulkCosts(rt, crowd+100)
		for _, name := range []string{"list", "check", "gc", "export", "import"} {
			r.report(row{
				work: fmt.Sprintf("`ipam %s` of 100,000 claims, %s", name, rt.name), unit: "µs each",
				measured: median(large[name].microsEach), baseline: median(small[name].microsEach), against: "of 10,000", atMost: linearWithin,
			})
			r.report(row{work: "The same: peak memory", unit: "MB", measured: slices.Max(large[name].megabytes), atMost: 256})
		}
	}
}

type bulkSamples struct{ microsEach, megabytes []float64 }

// bulkCosts runs each bulk command on n claims, and returns the samples by its name.
func (r *rig) bulkCosts(rt route, n int) map[string]bulkSamples {
	samples := map[string]bulkSamples{}
	record := func(at place, output io.Writer, args ...string) {
		c, before := at.measure(output, args...), samples[args[0]]
		samples[args[0]] = bulkSamples{append(before.microsEach, 1e6*c.Seconds/float64(n)), append(before.megabytes, c.Megabytes)}
	}
	p := r.crowded(rt, n)
	for range min(r.repeats, 3) {
		copied, backup := r.emptyPlace(rt), must(os.Create(filepath.Join(r.dir, "backup.jsonl")))
		record(p, nil, "list")
		record(p, nil, "check")
		record(p, backup, "export")
		check(backup.Close())
		record(copied, nil, "import", backup.Name())
		record(copied, nil, "gc", "--yes")
	}
	return samples
}
