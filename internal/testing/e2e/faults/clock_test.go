package faults_test

import (
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/site"

	"terraform-provider-ipam/internal/testing/testenv"
)

// To a runner, a store that is a day behind is the same as being a day ahead itself.
func TestRunnerWhoseClockIsADayOff(t *testing.T) {
	t.Parallel()
	clis := testenv.CLIs(t)
	for i, offset := range []time.Duration{-24 * time.Hour, 24 * time.Hour} {
		t.Run(offset.String(), func(t *testing.T) {
			t.Parallel()
			s := withLAN(t)
			passTime := func(passed time.Duration) {
				s.SetHook(func(testenv.Request) testenv.Action { return testenv.ShiftDate(offset + passed) })
			}
			passTime(0)
			w := nodes(t, clis[i], s.Env(), 1, `ttl = "2h"`)
			w.Apply()
			s.OK("claim", "node", "--owner", "prod", "--name", "script", "--ttl", "2h")
			ids := claimID.FindAllString(s.OK("list", "--json"), -1)
			if len(ids) != 2 {
				t.Fatalf("the claims are %v", ids)
			}
			w.RequireEmptyPlan()

			passTime(100 * time.Minute)
			s.OK("gc", "--yes")
			site.RequireClaims(t, s.Core, ids...)

			passTime(121 * time.Minute)
			s.OK("gc", "--yes")
			site.RequireClaims(t, s.Core)
		})
	}
}
