package main

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

const tableHeader = "| Work | Measured | Baseline | Ratio | Target |\n|---|--:|--:|--:|---|"

// row is one measurement beside its baseline.
type row struct {
	work, unit string
	measured   float64
	// baseline is 0 for a figure that stands alone. against says what it is.
	baseline float64
	against  string
	// atLeast or atMost bounds the ratio, or the figure that stands alone.
	atLeast, atMost float64
}

func (w row) ratio() float64 {
	if w.baseline == 0 {
		return w.measured
	}
	return w.measured / w.baseline
}

func (w row) isMet() bool { return w.ratio() >= w.atLeast && (w.atMost == 0 || w.ratio() <= w.atMost) }

func (r *rig) report(w row) {
	var baseline, ratio, target string
	if w.baseline != 0 {
		baseline, ratio = fmt.Sprintf("%s %s (%s)", figure(w.baseline), w.unit, w.against), figure(w.ratio())
	}
	if w.atLeast != 0 {
		target = fmt.Sprint("≥ ", w.atLeast)
	} else if w.atMost != 0 {
		target = fmt.Sprint("≤ ", w.atMost)
	}
	if !w.isMet() {
		target += ", **missed**"
	}
	fmt.Printf("| %s | %s %s | %s | %s | %s |\n", w.work, figure(w.measured), w.unit, baseline, ratio, target)
}

// figure keeps three digits, and all those before the point.
func figure(value float64) string {
	if value >= 100 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strconv.FormatFloat(value, 'g', 3, 64)
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// medians runs the trials in turn, so that a drift of the machine touches them all alike.
// It begins no new round after a minute, since long trials vary little.
func medians(repeats int, trials ...func() float64) []float64 {
	samples := make([][]float64, len(trials))
	for round, started := 0, time.Now(); round < repeats && time.Since(started) < time.Minute; round++ {
		for i, trial := range trials {
			samples[i] = append(samples[i], trial())
		}
	}
	result := make([]float64, len(trials))
	for i := range samples {
		result[i] = median(samples[i])
	}
	return result
}

func seconds(work func()) float64 {
	started := time.Now()
	work()
	return time.Since(started).Seconds()
}
