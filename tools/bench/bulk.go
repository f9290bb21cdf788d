package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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

// benchBulk takes 100,000 claims through each bulk command once, and reports the peak memory.
func benchBulk(r *rig) {
	for _, rt := range []route{r.near, r.file} {
		p, copied, backup := r.crowded(rt, crowd), r.emptyPlace(rt), must(os.Create(filepath.Join(r.dir, "backup.jsonl")))
		var (
			times     []string
			megabytes float64
		)
		record := func(at place, output io.Writer, args ...string) {
			c := at.measure(output, args...)
			times, megabytes = append(times, fmt.Sprintf("`%s` %.1f s", args[0], c.Seconds)), max(megabytes, c.Megabytes)
		}
		record(p, nil, "list")
		record(p, nil, "check")
		record(p, backup, "export")
		check(backup.Close())
		record(copied, nil, "import", backup.Name())
		record(p, nil, "gc", "--yes")
		r.report(row{work: fmt.Sprintf("100,000 claims, %s: %s", rt.name, strings.Join(times, ", ")), unit: "MB", measured: megabytes, atMost: 256})
	}
}
