package command_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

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
func eachRace(t *testing.T, test func(t *testing.T, s *site.Site, collect, renew []string)) {
	for collector, collect := range collectors {
		for sign, renew := range signsOfLife {
			t.Run(collector+" and "+sign, func(t *testing.T) {
				t.Parallel()
				s := site.New(t).Pool("lan", "10.0.0.0/24")
				s.OK(signsOfLife["claim"]...)
				s.Advance(2 * time.Hour)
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
			eachRace(t, func(t *testing.T, s *site.Site, collect, renew []string) {
				before := s.List()[0]
				collector := s.StallAt(matches, collect...)
				s.OK(renew...)
				collector.Resume()
				site.Finish(collector.Process).Require(t, 0, "was renewed or changed after it was listed")
				before.Status = "held"
				require.Equal(t, "claims", s.List(), []site.Listed{before})
			})
		})
	}
}

func TestRenewalAfterTheFreeingSaysSo(t *testing.T) {
	t.Parallel()
	eachRace(t, func(t *testing.T, s *site.Site, collect, renew []string) {
		renewal := s.StallAt(isFirstWrite, renew...)
		s.OK(collect...)
		renewal.Resume()
		if r := site.Finish(renewal.Process); renew[0] == "renew" {
			r.Require(t, 1, "was freed or handed over before it could be renewed")
			s.RequireNames()
		} else {
			require.Equal(t, "the new claim", s.List()[0].Addresses, strings.Fields(r.Require(t, 0, "").Stdout))
		}
	})
}

func TestNoRenewalIsLostInAFreeRace(t *testing.T) {
	t.Parallel()
	eachRace(t, func(t *testing.T, s *site.Site, collect, renew []string) {
		for round := range 6 {
			s.OK(signsOfLife["claim"]...)
			s.Advance(2 * time.Hour)
			collector, renewal := s.Start(collect...), s.Start(renew...)
			site.Finish(collector).Require(t, 0, "")
			r, left := site.Finish(renewal), s.List()
			require.Equal(t, fmt.Sprintf("round %d: a claim is left after %+v", round, r), len(left) == 1, r.Code == 0)
		}
	})
}
