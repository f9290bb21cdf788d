package main

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"terraform-provider-ipam/internal/testing/testenv"
)

// baseline is the commit of the last release.
const baseline = "4fe1f62"

// formatOnePool is an export that the release can import.
const formatOnePool = `{"ipam_export":1}
{"pool":{"name":"bench","uid":"%s","ranges":["10.0.0.0/8"],"roles":["node"],"address_space":"default","cursors":["",""]}}
{"end":{"pools":1,"claims":0}}
`

// buildRelease builds the release's product and benchmark from this repository's history.
func (r *rig) buildRelease() (product, bench string) {
	source := must(os.MkdirTemp(r.dir, "release-"))
	product, bench = filepath.Join(source, "ipam"), filepath.Join(source, "bench")
	script := `git archive "$0" | tar -x -C "$1" && cd "$1" && go build -ldflags '-s -w' -o ipam . && go build -o bench ./tools/bench`
	build := exec.Command("sh", "-c", script, baseline, source)
	build.Dir, build.Stderr = must(testenv.FindRoot()), os.Stderr
	check(build.Run())
	return product, bench
}

// benchAgainstRelease shows what the history and the witnesses cost.
func benchAgainstRelease(r *rig) {
	oldProduct, oldBench := r.buildRelease()
	product, bench := must(testenv.BuildBinary()), must(os.Executable())
	oldPlace := func() place {
		p := r.emptyPlace(r.near)
		cmd := exec.Command(oldProduct, "import", "-")
		cmd.Stdin = strings.NewReader(fmt.Sprintf(formatOnePool, p.prefix))
		p.run(cmd)
		return p
	}
	rate := func(worker string, processes int) func() float64 {
		return func() float64 {
			total := contend(worker, processes, job{Address: r.near.address, Prefix: oldPlace().prefix, Claims: 4000 / processes / callersEach, For: time.Minute})
			return float64(total.Done) / total.Seconds
		}
	}
	rates := medians(3*r.repeats, rate(bench, 1), rate(oldBench, 1))
	r.report(row{work: "Claims of one process with ten callers", unit: "/s", measured: rates[0], baseline: rates[1], against: "release 0.1", atLeast: 0.85})
	rates = medians(r.repeats, rate(bench, contenders), rate(oldBench, contenders))
	r.report(row{work: "The same with 16 processes in one pool", unit: "/s", measured: rates[0], baseline: rates[1], against: "release 0.1", atLeast: 0.85})

	made, requests := 0, map[string]float64{}
	cold := func(binary string, p place) func() float64 {
		return func() (took float64) {
			made++
			requests[binary] = r.requestsOf(func() {
				took = p.via(r.far).run(exec.Command(binary, "claim", "node", "--owner", "bench", "--name", fmt.Sprint("vm", made)))
			})
			return took
		}
	}
	took := medians(5*r.repeats, cold(product, oldPlace()), cold(oldProduct, oldPlace()))
	work := fmt.Sprintf("A cold `ipam claim`, in %.0f requests against %.0f, %s", requests[product], requests[oldProduct], r.far.name)
	r.report(row{work: work, unit: "ms", measured: took[0], baseline: took[1], against: "release 0.1"})

	took = medians(100*r.repeats, func() float64 { return pluginStart(product) }, func() float64 { return pluginStart(oldProduct) })
	r.report(row{work: "The provider's start-up", unit: "ms", measured: took[0], baseline: took[1], against: "release 0.1", atMost: 1.15})
}

// pluginStart returns the milliseconds until a provider prints its handshake.
func pluginStart(binary string) float64 {
	sockets := must(os.MkdirTemp("", "ipam-plugin-"))
	defer os.RemoveAll(sockets)
	cmd := exec.Command(binary)
	cmd.Env = testenv.Environ("PLUGIN_PROTOCOL_VERSIONS=6", "TMPDIR="+sockets,
		"TF_PLUGIN_MAGIC_COOKIE=d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2")
	handshake := bufio.NewReader(must(cmd.StdoutPipe()))
	took := seconds(func() {
		check(cmd.Start())
		must(handshake.ReadString('\n'))
	})
	check(cmd.Process.Kill())
	_ = cmd.Wait() // it was killed
	return 1000 * took
}
