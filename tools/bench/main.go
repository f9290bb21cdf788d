// Bench measures the provider and the command beside their baselines, in one run, against a
// Consul server with its data on disk. It prints a Markdown table of medians and ratios.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"
	"slices"

	"terraform-provider-ipam/internal/testing/testenv"
)

// section is one group of measurements.
type section struct {
	name string
	run  func(*rig)
}

var sections = []section{
	{"groups", benchGroups},
	{"large-groups", benchLargeGroups},
	{"shared", benchSharedPool},
	{"requests", benchRequests},
	{"checks", benchPlanChecks},
	{"contention", benchContention},
	{"release", benchAgainstRelease},
	{"history", benchHistory},
	{"bulk", benchBulk},
	{"adopt", benchAdopt},
	{"web", benchWeb},
	{"watch", benchWatch},
}

// onRequest are the sections that take too long to run every time.
var onRequest = []section{{"growth", benchGrowth}}

func main() {
	log.SetFlags(0)
	var names []string
	all := slices.Concat(sections, onRequest)
	for _, s := range all {
		names = append(names, s.name)
	}
	only := flag.String("only", "", fmt.Sprintf("run the sections that match this pattern, of %v", names))
	repeats := flag.Int("repeats", 3, "how many times to repeat each measurement")
	profile := flag.String("cpuprofile", "", "write this process's CPU profile to this file")
	work := flag.String("worker", "", "for the benchmark's own use: act as one contending process")
	measure := flag.String("measure", "", "for the benchmark's own use: run the arguments, and write their cost to this file")
	flag.Parse()
	if *measure != "" {
		runMeasured(*measure, flag.Args())
		return
	}
	if *work != "" {
		runWorker(*work)
		return
	}
	defer must(testenv.IsolateCache())()
	selected := must(regexp.Compile(*only))
	if *profile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*profile))))
		defer pprof.StopCPUProfile()
	}
	fmt.Println(tableHeader)
	if *only == "" {
		all = sections
	}
	for _, s := range all {
		if selected.MatchString(s.name) {
			s.measure(*repeats)
		}
	}
}

// measure runs the section on a Consul of its own, since the keys of another would slow it.
func (s section) measure(repeats int) {
	r := newRig(repeats)
	defer r.close()
	s.run(r)
}

// check ends the run on any failure: a figure from a failed operation would mean nothing.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
