package provider_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

const strictChecks = "IPAM_PLAN_CHECKS=error"

// planWith runs a plan under one more environment variable.
func planWith(st *site.State, variable string, args ...string) site.Result {
	cmd := st.Command(append([]string{"plan"}, args...)...)
	cmd.Env = append(cmd.Env, variable)
	return site.Run(st.T, cmd)
}

func block(kind, name string, arguments ...string) string {
	return fmt.Sprintf("resource %q %q {\n%s\n}\n", kind, name, strings.Join(arguments, "\n"))
}

func TestAReplacementThatCannotSucceedDestroysNothing(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.1-9").Pool("full", "10.1.0.1").Pool("one", "10.2.0.1")
		s.Pool("slow", "10.3.0.1", func(d *model.Definition) { d.ReuseDelay = require.Must(model.ParseDuration("1h")) })
		s.Take("rival", "lan", "10.0.0.9")
		s.Take("other", "full", "10.1.0.1")
		configuration := func(a, b, c, d string) string {
			return block("ipam_vip", "a", a) + block("ipam_vip", "b", b) + block("ipam_vip", "c", c) + block("ipam_vip", "d", d) +
				block("ipam_vip", "one", `pool = "one"`) + block("ipam_vip", "slow", `pool = "slow"`)
		}
		const lan = `pool = "lan"`
		st := s.State("prod", configuration(lan, lan, lan, lan))
		st.Apply()
		held := s.Claims(model.Filter{})

		st.Set(configuration(`pool = "lna"`, `address = "10.0.0.9"`, lan+"\naddress = \"10.0.0.77\"", `pool = "full"`))
		refusal := st.ApplyError("-replace=ipam_vip.slow", "-replace=ipam_vip.one")
		require.Text(t, refusal, `no pool "lna"`, `held by node claim "rival"`, "outside its ranges", `Pool "full" has no`, `Pool "slow" has no`, "IPAM_PLAN_CHECKS=off")
		require.Equal(t, "errors", strings.Count(refusal, "Replacement would fail"), 5)
		require.Equal(t, "claims", s.Claims(model.Filter{}), held)
		planWith(st, "IPAM_PLAN_CHECKS=off").Require(t, 0, "")
		planWith(st, "IPAM_PLAN_CHECKS=of").Require(t, 1, "IPAM_PLAN_CHECKS")

		// The only address of its pool is the replaced claim's own.
		st.Set(configuration(lan, lan, lan, lan))
		require.Text(t, st.Apply("-replace=ipam_vip.one"), "1 added, 0 changed, 1 destroyed")
	})
}

func TestAPlanWarnsOnceForEachPoolAndWritesNothing(t *testing.T) {
	t.Parallel()
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.Pool("small", "10.0.0.1-14").Pool("raced", "10.1.0.1-9").Pool("calm", "10.2.0.1-9")
		st := s.State("prod", block("ipam_node_ip", "many", "count = 20", `pool = "small"`)+
			block("ipam_node_ip", "lost", "count = 2", `pool = "lna"`)+
			block("ipam_node_ip", "raced", `for_each = { old = "10.1.0.1", new = null }`, `pool = "raced"`, "address = each.value")+
			block("ipam_node_ip", "calm", `for_each = { old = "10.2.0.9", new = null }`, `pool = "calm"`, "address = each.value")+
			block("ipam_pool", "twin", `name = "twin"`, `ranges = ["10.2.0.5"]`))
		before := s.Keys()
		require.Text(t, st.Run("plan"), "Warning: ")
		refusal := testenv.Unwrap(planWith(st, strictChecks).Require(t, 1, "").Stderr)
		require.Text(t, refusal, "at least 15, and 14 are free", `no pool "lna"`, "asks for 10.1.0.1", "overlap", "IPAM_PLAN_CHECKS=off")
		require.Equal(t, "errors", strings.Count(refusal, "Error: "), 4)
		require.Equal(t, "the store", s.Keys(), before)
	})
}

func TestChecksRaiseNoFalseAlarm(t *testing.T) {
	t.Parallel()
	configuration := func(size int) string {
		const lan = "pool = ipam_pool.lan.id"
		return block("ipam_pool", "lan", `name = "lan"`, `roles = ["node", "vip_set"]`, fmt.Sprintf(`ranges = ["10.0.0.1-%d"]`, 3*size)) +
			block("ipam_node_ip", "n", fmt.Sprint("count = ", size), "depends_on = [ipam_pool.lan]") +
			block("ipam_vip_set", "s", fmt.Sprint("size = ", size), lan) +
			block("ipam_node_group", "g", fmt.Sprintf(`nodes = [for i in range(%d) : "w${i}"]`, size), lan) +
			block("ipam_pool", "wide", `name = "wide"`, `ranges = ["10.1.0.0/24"]`) +
			block("ipam_prefix", "p", "pool = ipam_pool.wide.id", "prefix_length = 24") +
			block("ipam_pool", "child", `name = "child"`, "parent = ipam_prefix.p.id", "ranges = [ipam_prefix.p.cidr]") +
			block("ipam_vip", "v", "pool = ipam_pool.child.id") +
			block("ipam_pool", "renamed", fmt.Sprintf(`name = "size-%d"`, size), `ranges = ["10.2.0.0/24"]`)
	}
	site.EachCLI(t, func(t *testing.T, s *site.Site) {
		s.ExtraEnv = append(s.ExtraEnv, strictChecks)
		// One plan makes the pool and fills it exactly, and the next grows it and fills it again.
		st := s.State("prod", configuration(12))
		st.Apply()
		st.Set(configuration(24))
		st.Plan()
		st.Apply(testenv.PlanFile)
		st.Apply("-replace=ipam_node_ip.n[0]", "-replace=ipam_node_ip.n[1]", "-replace=ipam_vip_set.s")

		st.Set(strings.Replace(configuration(24), "10.0.0.1-72", "10.0.0.1-71", 1))
		require.Text(t, st.RunError("plan"), "would strand", "10.0.0.72")
	})
}

func TestChecksCostAFewRequestsAndSurviveAnAbsentStore(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/22").Fill("lan", "others", 300)
	st := s.State("prod", block("ipam_node_ip", "n", "count = 100"))
	var requests atomic.Int64
	s.SetHook(func(testenv.Request) testenv.Action {
		requests.Add(1)
		return testenv.Pass()
	})
	st.Run("plan")
	if n := requests.Load(); n == 0 || n > 5 {
		t.Errorf("planning 100 claims took %d requests", n)
	}

	st.Set(block("ipam_node_ip", "n", "count = 1"))
	st.Apply()
	st.Set(block("ipam_node_ip", "n", "count = 3"))
	s.SetHook(func(testenv.Request) testenv.Action { return testenv.Answer(503, "") })
	require.Text(t, planWith(st, "IPAM_TIMEOUT=1s", "-refresh=false").Require(t, 0, "").Stdout, "Warning: Plan was not checked")
	planWith(st, "IPAM_TIMEOUT=1s", "-refresh=false", "-replace=ipam_node_ip.n[0]").Require(t, 1, "IPAM_PLAN_CHECKS=off")
}
