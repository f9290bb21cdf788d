// Controller measures ipam-controller beside a bare client that makes the same API writes and,
// with -peer, beside another IPAM controller, in one run on one API server. etcd and Consul
// keep their data on disk. It prints a Markdown table of medians and ratios.
package main

import (
	"flag"
	"fmt"
	"log"
	"slices"
	"time"
)

type settings struct {
	burst, rounds, singles, held       int
	idle                               time.Duration
	peer, peerCRDs, peerArgs, peerPool string
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.IntVar(&s.burst, "burst", 1000, "claims in a burst")
	flag.IntVar(&s.rounds, "rounds", 3, "bursts for each contender")
	flag.IntVar(&s.singles, "singles", 50, "claims that are made one at a time")
	flag.IntVar(&s.held, "held", 5000, "claims that are held when memory is measured")
	flag.DurationVar(&s.idle, "idle", 10*time.Second, "how long to count writes while nothing changes")
	flag.StringVar(&s.peer, "peer", "", "another IPAM controller's binary, which takes --kubeconfig and --namespace")
	flag.StringVar(&s.peerCRDs, "peer-crds", "", "a file or folder with its CRDs")
	flag.StringVar(&s.peerArgs, "peer-args", "--webhook-port=0 --health-probe-bind-address=0 --diagnostics-address=0", "its further arguments")
	flag.StringVar(&s.peerPool, "peer-pool", "", "a file with a namespaced pool object for it (default: an InClusterIPPool)")
	flag.Parse()
	if min(s.burst, s.rounds, s.singles) < 1 || (s.peer == "") != (s.peerCRDs == "") {
		log.Fatal("-burst, -rounds and -singles must be at least 1, and -peer and -peer-crds go together")
	}
	r := &rig{settings: s}
	defer r.close()
	r.open()

	fmt.Println("| Work | Measured | Baseline | Ratio | Target |\n|---|--:|--:|--:|---|")
	r.singleClaims()
	r.bursts()
	r.wakeUps()
	r.footprint()
}

// row prints a figure, and its ratio to a baseline if there is one. The target bounds the ratio, or else the figure.
func row(work, unit string, measured, baseline float64, against string, target bound) {
	judged, baselineText, ratioText := measured, "", ""
	if baseline != 0 {
		judged = measured / baseline
		baselineText, ratioText = fmt.Sprintf("%.4g %s (%s)", baseline, unit, against), fmt.Sprintf("%.2f", judged)
	}
	fmt.Printf("| %s | %.4g %s | %s | %s | %s |\n", work, measured, unit, baselineText, ratioText, target(judged))
}

// bound describes a target, and says if a value misses it.
type bound func(float64) string

func atLeast(limit float64) bound {
	return func(value float64) string { return verdict("≥", limit, value >= limit) }
}

func atMost(limit float64) bound {
	return func(value float64) string { return verdict("≤", limit, value <= limit) }
}

func unbounded(float64) string { return "" }

func verdict(sign string, limit float64, isMet bool) string {
	if isMet {
		return fmt.Sprint(sign, " ", limit)
	}
	return fmt.Sprint(sign, " ", limit, ", **missed**")
}

// median is 0 for no values.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

func milliseconds(since time.Time) float64 { return time.Since(since).Seconds() * 1000 }

// check panics, so that the servers are still stopped.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
