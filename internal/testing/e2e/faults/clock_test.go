package faults_test

import (
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

const day = 24 * time.Hour

var wrongClocks = map[string]struct{ agent, runner time.Duration }{
	"slow agent": {agent: -day}, "fast agent": {agent: day}, "slow runner": {runner: -day}, "fast runner": {runner: day},
}

// eachWrongClock runs the test with two ways to one store, of which one has a clock that is a day off.
func eachWrongClock(t *testing.T, test func(t *testing.T, right, wrong *site.Site)) {
	t.Parallel()
	for name, off := range wrongClocks {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			right := site.New(t).Pool("lan", "10.0.0.1-2", func(d *model.Definition) { d.ReclaimExpired = true })
			wrong := site.On(t, right.Agent, right.Prefix)
			wrong.StoreClock.Advance(off.agent)
			wrong.Clock.Advance(off.runner)
			test(t, right, wrong)
		})
	}
}

func TestALeaseGrantedByAWrongClockIsNotCutShort(t *testing.T) {
	eachWrongClock(t, func(t *testing.T, right, wrong *site.Site) {
		w := nodes(t, testenv.CLIs(t)[len(t.Name())%2], wrong.Env(), 1, `ttl = "2h"`)
		w.Apply()
		wrong.ClaimNode("prod", "script", "--ttl", "2h")
		w.RequireEmptyPlan()

		right.Advance(100 * time.Minute)
		right.OK("gc", "--yes")
		right.RequireNames("", "script")
		right.Advance(day + time.Hour)
		right.OK("gc", "--yes")
		right.RequireNames()
	})
}

func TestAWrongClockFreesNobodyElsesLease(t *testing.T) {
	eachWrongClock(t, func(t *testing.T, right, wrong *site.Site) {
		right.ClaimNode("prod", "a", "--ttl", "2h")
		right.ClaimNode("prod", "b", "--ttl", "2h")
		before := right.List()
		wrong.OK("gc", "--yes")
		wrong.OK("reconcile", "--owner", "prod", "--live-command", "true", "--allow-empty", "--yes")
		wrong.Exits(3, "no ips available", "claim", "node", "--owner", "other", "--name", "c")
		require.Equal(t, "claims", right.List(), before)
	})
}
