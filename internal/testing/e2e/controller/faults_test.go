package controller_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"terraform-provider-ipam/internal/controller/api/v1alpha1"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

// stepByStep starts a controller, kills it once a write about a claim has been made and
// before it hears so, and starts the next, until done. It returns the number of kills.
func (m *management) stepByStep(done func() bool, afterKill func()) (kills int) {
	m.T.Helper()
	var current atomic.Pointer[testenv.Process]
	kill := func() {
		if process := current.Load(); process != nil {
			process.Close()
		}
	}
	defer current.Store(nil)
	m.api.AfterWrite(func(r *http.Request) {
		if strings.Contains(r.URL.Path, "/ipaddress") {
			kill()
		}
	})
	m.SetHook(func(r testenv.Request) testenv.Action {
		if r.Transaction().HeadSwap() == nil {
			return testenv.Pass()
		}
		return testenv.Action{Delivered: func(int) { kill() }}
	})
	for ; !done(); kills++ {
		process := m.start()
		current.Store(process)
		require.Eventually(m.T, "the controller takes a step", func() bool {
			select {
			case <-process.Done():
				return true
			default:
				return false
			}
		})
		afterKill()
	}
	return kills
}

func TestKilledAfterEachStep(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.10")
	// The claim goes to the second pool, and the first has room by the time it is tried again.
	filler := site.Claim(t, m.Core, site.Node("terraform"))
	m.Pool("overflow", "10.1.0.0/24")
	m.patch(get[v1alpha1.ConsulIPPool](m, "lan"), `{"spec": {"pool": null}}`)
	m.ask(lan, "w1")
	kills := m.stepByStep(func() bool { return m.isAnswered("w1") }, func() {
		if len(m.Claims(model.Filter{Name: "w1"})) > 0 {
			require.NoError(t, m.Core.Release(t.Context(), filler.Held()))
		}
	})
	require.Equal(t, "steps to answer", kills, 5)
	m.keeps(map[string]string{"w1": "10.1.0.1"})

	m.delete(m.claim("w1"))
	kills = m.stepByStep(func() bool { return m.claim("w1") == nil }, func() {
		if get[ipamv1.IPAddress](m, "w1") != nil {
			m.RequireNames("w1")
		}
	})
	require.Equal(t, "steps to release", kills, 4)
	m.gone("w1")
	site.RequireClaims(t, m.Core)
}

func TestDeletedWhileTheAnswerWasLost(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	committed := m.LoseFirstReply()
	m.ask(lan, "w1")
	controller := m.start()
	site.Await(t, controller, committed)
	controller.Close()
	m.RequireNames("w1")

	m.delete(m.claim("w1"))
	m.start()
	m.gone("w1")
	site.RequireClaims(t, m.Core)
}

func TestLostReplyAndOutage(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	m.ExtraEnv = append(m.ExtraEnv, "IPAM_TIMEOUT=2s")
	metrics := listener(t)
	m.start("--metrics-bind-address", metrics)
	m.OnFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
	held := m.answers("w1")
	held["w2"] = m.answers("w2")["w2"]
	m.keeps(held)

	m.SetHook(func(testenv.Request) testenv.Action { return testenv.Action{DropRequest: true} })
	m.ask(lan, "w3")
	m.delete(m.claim("w2"))
	m.patch(m.claim("w1"), `{"metadata": {"labels": {"reconcile": "now"}}}`)
	m.claimShows("w3", "PoolNotReady", "store is unavailable")
	require.Equal(t, "w1 is still ready", m.isAnswered("w1"), true)
	require.Equal(t, "w2 waits for its release", m.claim("w2") != nil, true)

	m.SetHook(nil)
	m.gone("w2")
	m.keeps(map[string]string{"w1": held["w1"], "w3": m.answered("w3")})
	serves(t, metrics, "/metrics", "ipam_controller_store_up 1")
}

// The old leader is frozen with a write on the wire, which arrives after its successor has answered the claim.
func TestChangeOfLeader(t *testing.T) {
	m := newManagement(t, "10.0.0.10-10.0.0.19")
	elect := []string{"--leader-elect", "--leader-elect-lease-duration=6s"}
	leader := m.start(elect...)
	held := m.answers("w1")

	standby := *m
	standby.Site = m.Via(nil)
	successor := standby.start(elect...)
	require.Eventually(t, "the standby asks for the lease", func() bool { return strings.Contains(strings.ToLower(successor.Stderr()), "attempting to acquire") })
	write := m.HoldFirstWrite()
	m.ask(lan, "w2")
	site.Await(t, leader, write.Arrived)
	require.Equal(t, "the standby's requests to Consul", standby.Proxy.Requests(), 0)
	require.NoError(t, leader.Signal(syscall.SIGSTOP))

	held["w2"] = m.answered("w2")
	write.DeliverAndRequireRefusal(t)
	require.NoError(t, leader.Signal(syscall.SIGCONT))
	require.Error(t, leader.Wait(), "leader election lost")
	m.keeps(held)
}

func TestTwoManagementClustersAndTwoStates(t *testing.T) {
	const each = 8
	a := newManagement(t, fmt.Sprintf("10.0.0.10-10.0.0.%d", 9+4*each))
	b := a.twin().furnish()
	a.start()
	b.start()
	nodes := fmt.Sprintf("resource \"ipam_node_ip\" \"node\" {\n count = %d\n name = \"n${count.index}\"\n}\n", each)
	clis := testenv.CLIs(t)
	states := []*site.State{a.Via(nil).Using(clis[0]).State("one", nodes), a.Via(nil).Using(clis[1]).State("two", nodes)}
	applies := []*testenv.Process{states[0].StartApply(), states[1].StartApply()}

	// Both management clusters use the same namespace, Cluster and names, and ask once Terraform has begun.
	require.Eventually(t, "Terraform claims", func() bool { return a.Holdings() != nil })
	var names []string
	for i := range each {
		names = append(names, fmt.Sprintf("n%d", i))
		a.ask(lan, names[i])
		b.ask(lan, names[i])
	}
	holders := map[string]int{}
	for _, name := range names {
		holders[a.answered(name)]++
		holders[b.answered(name)]++
	}
	for i, apply := range applies {
		require.NoError(t, apply.Wait())
		for _, claim := range a.List("--owner", []string{"one", "two"}[i]) {
			holders[claim.Addresses[0]]++
		}
	}
	require.Equal(t, "distinct addresses", len(holders), 4*each)

	a.remove(names...)
	require.Equal(t, "claims once one management cluster has let go", len(a.List()), 3*each)
	b.remove(names...)
	site.AtOnce(t, "destroy", states...)
	site.RequireClaims(t, a.Core)
}
