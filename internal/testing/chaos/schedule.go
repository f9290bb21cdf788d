package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"
)

// fault is one way to break a run. inject returns when it has struck and is over.
type fault struct {
	name string
	// weight is how many times a round has it.
	weight int
	inject func(*strike) error
}

var faults = []fault{
	{"leader killed and restarted", 1, (*strike).killLeader},
	{"leader paused", 1, (*strike).pauseLeader},
	{"quorum lost", 1, (*strike).loseQuorum},
	{"lock holder killed", 1, (*strike).killHolder},
	{"lock holder paused", 1, (*strike).pauseHolder},
	{"client killed after its commit", 2, (*strike).killCommitter},
	{"session destroyed between read and write", 5, (*strike).destroySession},
	{"reply dropped after the commit", 5, func(s *strike) error { return s.dropReply(leaveAlone) }},
	{"reply dropped, client interrupted", 5, func(s *strike) error { return s.dropReply((*client).interrupt) }},
	{"write delivered late", 5, func(s *strike) error { return s.deliverLate(leaveAlone) }},
	{"write delivered late, client interrupted", 5, func(s *strike) error { return s.deliverLate((*client).interrupt) }},
	{"burst of 429", 4, func(s *strike) error { return s.rateLimit(http.StatusTooManyRequests) }},
	{"burst of 503", 4, func(s *strike) error { return s.rateLimit(http.StatusServiceUnavailable) }},
}

// FaultKinds is how many faults a run needs to have one of each kind.
var FaultKinds = len(faults)

// strike is one fault under way.
type strike struct {
	*run
	ctx context.Context
	// luck is from 0 to 1, and sets how long or how hard the fault strikes.
	luck float64
}

// between turns the strike's luck into a time.
func (s *strike) between(least, most time.Duration) time.Duration {
	return least + time.Duration(s.luck*float64(most-least))
}

// deal returns one fault of each kind, then shuffled rounds.
func deal(dice *rand.Rand, count int) (deck []fault) {
	for len(deck) < count {
		var round []fault
		for _, f := range faults {
			for i := 0; i < f.weight && (i == 0 || len(deck) > 0); i++ {
				round = append(round, f)
			}
		}
		dice.Shuffle(len(round), func(i, j int) { round[i], round[j] = round[j], round[i] })
		deck = append(deck, round...)
	}
	return deck[:count]
}

// injectFaults spreads the faults evenly over the operations, one at a time.
func (r *run) injectFaults(ctx context.Context) error {
	dice := r.dice(0)
	deck := deal(dice, r.Faults)
	for i := range r.Restores {
		deck = slices.Insert(deck, dice.IntN(len(deck)+1), restores[i%len(restores)])
	}
	for i, f := range deck {
		if err := r.awaitOperations(ctx, r.Operations*(i+1)/(len(deck)+1)); err != nil {
			return err
		}
		if err := f.inject(&strike{run: r, ctx: ctx, luck: dice.Float64()}); err != nil {
			return fmt.Errorf("fault %d, %s: %w", i+1, f.name, err)
		}
		r.report.Faults[f.name]++
		if r.Progress != nil {
			r.Progress(r.history.operationCount(), i+1)
		}
	}
	return r.awaitOperations(ctx, r.Operations)
}

func (r *run) awaitOperations(ctx context.Context, count int) error {
	for r.history.operationCount() < count && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}
	return ctx.Err()
}
