package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Report is what a run did and found.
type Report struct {
	Seed                                                uint64
	ConsulVersion                                       string
	Clients, Operations, ClaimsLeft, Events, Recoveries int
	Took, CheckTook                                     time.Duration
	// Verbs and Answers count calls by what they asked and by how they were refused, Faults
	// those that struck, and Orphans the claims left unknown to their owner, by cause.
	Verbs, Answers, Faults, Orphans map[string]int
	// KilledHolderDelays and FailoverDelays run from a fault to the next write.
	KilledHolderDelays, FailoverDelays []time.Duration
	// Impossible lists the addresses that had two holders or lost one, and Violations every other broken promise.
	Impossible, Violations []string
}

// Passed reports whether every promise held.
func (r Report) Passed() bool { return len(r.Impossible)+len(r.Violations) == 0 }

func (r Report) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Seed %d: %d client processes on 3 servers of Consul %s, for %s\n", r.Seed, r.Clients, r.ConsulVersion, r.Took.Round(time.Second))
	writeCounts(&text, "Operations", r.Verbs)
	writeCounts(&text, "Operations refused or cut short", r.Answers)
	writeCounts(&text, "Faults", r.Faults)
	writeCounts(&text, fmt.Sprintf("Of %d claims left, unknown to their owner", r.ClaimsLeft), r.Orphans)
	fmt.Fprintf(&text, "Events in the history: %d, of which starts of a recovery: %d\n", r.Events, r.Recoveries)
	writeDelays(&text, "a lock holder was killed", r.KilledHolderDelays)
	writeDelays(&text, "the leader was killed", r.FailoverDelays)
	writeProblems(&text, fmt.Sprintf("Addresses with two holders or a lost one (checked in %s)", r.CheckTook.Round(time.Millisecond)), r.Impossible)
	writeProblems(&text, "Leaks, renumbered claims, failed calls, false alarms, and findings of the replay and ipam check", r.Violations)
	return text.String()
}

func writeCounts(text *strings.Builder, title string, counts map[string]int) {
	total := 0
	for _, count := range counts {
		total += count
	}
	fmt.Fprintf(text, "%s: %d\n", title, total)
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		fmt.Fprintf(text, "%9d  %s\n", counts[name], name)
	}
}

func writeDelays(text *strings.Builder, cause string, delays []time.Duration) {
	if sorted := slices.Sorted(slices.Values(delays)); len(sorted) > 0 {
		fmt.Fprintf(text, "Next write after %s: median %.1f s, longest %.1f s\n", cause, sorted[len(sorted)/2].Seconds(), sorted[len(sorted)-1].Seconds())
	}
}

func writeProblems(text *strings.Builder, title string, problems []string) {
	const shown = 5
	fmt.Fprintf(text, "%s: %d\n", title, len(problems))
	for _, problem := range problems[:min(len(problems), shown)] {
		fmt.Fprintln(text, problem)
	}
}
