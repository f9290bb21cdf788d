package command_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/testenv"
)

// stalled is a command that waits for one of its requests to be delivered.
type stalled struct {
	*testenv.Process
	resume func()
}

// stallAt starts a command, and returns once the first request that matches is held back.
func stallAt(s *site, matches func(testenv.Request) bool, args ...string) stalled {
	s.t.Helper()
	var seen atomic.Bool
	reached, release := make(chan struct{}), make(chan struct{})
	process := s.via(func(r testenv.Request) testenv.Action {
		if !matches(r) || seen.Swap(true) {
			return testenv.Pass()
		}
		close(reached)
		return testenv.HoldRequest(release)
	}).start(args...)
	select {
	case <-reached:
	case <-process.Done():
		s.t.Fatalf("%v ended before that request: %+v", args, finish(process))
	}
	return stalled{process, sync.OnceFunc(func() { close(release) })}
}

func isCommit(r testenv.Request) bool {
	return r.Path == "/v1/txn" && strings.Contains(string(r.Body), `"cas"`)
}

var (
	collectors = map[string][]string{
		"gc":        {"gc", "--yes"},
		"reconcile": {"reconcile", "--owner", "prod", "--live-command", "true", "--allow-empty", "--yes"},
	}
	signsOfLife = map[string][]string{
		"renew": {"renew", "--owner", "prod"},
		"claim": {"claim", "node", "--owner", "prod", "--name", "a", "--ttl", "1h"},
	}
)

// eachRace runs the test for each pair of commands, on a site with one claim that both
// collectors would free.
func eachRace(t *testing.T, test func(t *testing.T, s *site, collect, renew []string)) {
	for collector, collect := range collectors {
		for sign, renew := range signsOfLife {
			t.Run(collector+" and "+sign, func(t *testing.T) {
				t.Parallel()
				s := newSite(t).pool("lan", "10.0.0.0/24")
				s.ok(signsOfLife["claim"]...)
				s.advance(2 * time.Hour)
				test(t, s, collect, renew)
			})
		}
	}
}

func TestRenewalAfterTheJudgingWins(t *testing.T) {
	t.Parallel()
	// At its commit the collector holds the lock, so the renewal has to break that first.
	for moment, matches := range map[string]func(testenv.Request) bool{"before the lock": isFirstWrite, "at the commit": isCommit} {
		t.Run(moment, func(t *testing.T) {
			t.Parallel()
			eachRace(t, func(t *testing.T, s *site, collect, renew []string) {
				before := s.list()[0]
				collector := stallAt(s, matches, collect...)
				s.ok(renew...)
				collector.resume()
				finish(collector.Process).require(t, 0, "was renewed or changed after it was listed")
				before.Status = "held"
				requireEqual(t, "claims", s.list(), []claim{before})
			})
		})
	}
}

func TestRenewalAfterTheFreeingSaysSo(t *testing.T) {
	t.Parallel()
	eachRace(t, func(t *testing.T, s *site, collect, renew []string) {
		renewal := stallAt(s, isFirstWrite, renew...)
		s.ok(collect...)
		renewal.resume()
		if r := finish(renewal.Process); renew[0] == "renew" {
			r.require(t, 1, "was freed or handed over before it could be renewed")
			s.requireNames()
		} else {
			requireEqual(t, "the new claim", s.list()[0].Addresses, strings.Fields(r.require(t, 0, "").stdout))
		}
	})
}

func TestNoRenewalIsLostInAFreeRace(t *testing.T) {
	t.Parallel()
	eachRace(t, func(t *testing.T, s *site, collect, renew []string) {
		for round := range 6 {
			s.ok(signsOfLife["claim"]...)
			s.advance(2 * time.Hour)
			collector, renewal := s.start(collect...), s.start(renew...)
			finish(collector).require(t, 0, "")
			r, left := finish(renewal), s.list()
			requireEqual(t, fmt.Sprintf("round %d: a claim is left after %+v", round, r), len(left) == 1, r.code == 0)
		}
	})
}
