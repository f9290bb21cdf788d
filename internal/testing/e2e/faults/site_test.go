// Package faults_test aims single faults at the service, the command and both CLIs.
package faults_test

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a key prefix on the shared Consul, with the pool "lan" and a fault proxy before it.
type site struct {
	t      *testing.T
	agent  *testenv.Agent
	proxy  *testenv.Proxy
	prefix string
	// direct does not go through the proxy.
	direct *ipam.Service
}

func newSite(t *testing.T) *site {
	t.Helper()
	agent := testenv.SharedConsul(t)
	s := &site{t: t, agent: agent, proxy: testenv.NewProxy(t, agent.Address), prefix: testenv.KeyPrefix(t)}
	s.direct = open(t, connect.Consul{Address: agent.Address}, s.prefix)
	createPool(t, s.direct, "lan", "10.0.0.0/24")
	return s
}

func open(t *testing.T, consul connect.Consul, prefix string) *ipam.Service {
	t.Helper()
	service, err := connect.Open(connect.Settings{Consul: &consul, KeyPrefix: prefix}, hclog.NewNullLogger())
	check(t, err)
	t.Cleanup(service.Close)
	return service
}

func createPool(t *testing.T, service *ipam.Service, name, text string) *model.Pool {
	t.Helper()
	ranges, err := addrs.ParseRanges(text)
	check(t, err)
	pool, err := service.CreatePool(t.Context(), model.Definition{Name: name, Roles: model.Kinds, Ranges: ranges})
	check(t, err)
	return pool
}

// proxied returns a new service behind the proxy.
func (s *site) proxied() *ipam.Service {
	return open(s.t, connect.Consul{Address: s.proxy.Address}, s.prefix)
}

// env leads a child process to the site, through the proxy.
func (s *site) env() []string {
	return []string{"CONSUL_HTTP_ADDR=" + s.proxy.Address, connect.KeyPrefixVariable + "=" + s.prefix}
}

// onFirstWrite lets fate decide about the next change to a pool, and passes all else.
func (s *site) onFirstWrite(fate func(testenv.Transaction) testenv.Action) {
	var struck atomic.Bool
	s.proxy.SetHook(func(r testenv.Request) testenv.Action {
		if txn := r.Transaction(); txn.HeadSwap() != nil && struck.CompareAndSwap(false, true) {
			return fate(txn)
		}
		return testenv.Pass()
	})
	s.t.Cleanup(func() {
		if !struck.Load() {
			s.t.Error("the fault never struck")
		}
	})
}

// heldWrite is a write that the proxy keeps from Consul.
type heldWrite struct {
	// arrived gets the write's session.
	arrived chan string
	release chan struct{}
	status  chan int
}

func (s *site) holdFirstWrite() *heldWrite {
	w := &heldWrite{arrived: make(chan string, 1), release: make(chan struct{}), status: make(chan int, 1)}
	s.onFirstWrite(func(txn testenv.Transaction) testenv.Action {
		w.arrived <- txn[0].KV.Session
		return testenv.Action{HoldRequest: w.release, Delivered: func(status int) { w.status <- status }}
	})
	return w
}

func (w *heldWrite) deliverAndRequireRefusal(t *testing.T) {
	t.Helper()
	close(w.release)
	if status := <-w.status; status != http.StatusConflict {
		t.Fatalf("Consul answered the stale write with status %d, want a conflict", status)
	}
}

// loseFirstReply commits the next write and never answers it. The channel closes after the commit.
func (s *site) loseFirstReply() <-chan struct{} {
	committed := make(chan struct{})
	s.onFirstWrite(func(testenv.Transaction) testenv.Action {
		return testenv.Action{Delivered: func(int) { close(committed) }, HoldReply: make(chan struct{})}
	})
	return committed
}

func node(owner string) model.Request {
	return model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: owner}}
}

func claim(t *testing.T, service *ipam.Service, r model.Request) model.Grant {
	t.Helper()
	grant, err := service.Claim(t.Context(), r)
	check(t, err)
	return grant
}

// requireClaims fails unless the store is sound and holds exactly the claims with these ids.
func requireClaims(t *testing.T, service *ipam.Service, want ...string) {
	t.Helper()
	claims, err := service.List(t.Context(), model.Filter{})
	check(t, err)
	var got []string
	for _, c := range claims {
		got = append(got, c.ID.String())
	}
	slices.Sort(got)
	if want = slices.Sorted(slices.Values(want)); !slices.Equal(got, want) {
		t.Errorf("the store holds %v, want %v", got, want)
	}
	checkup, err := service.Check(t.Context(), nil)
	if err != nil || len(checkup.Problems) > 0 {
		t.Errorf("the check found %v, %v", checkup.Problems, err)
	}
}

func ipamCommand(t *testing.T, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Env = testenv.Environ(env...)
	return cmd
}

// runIPAM runs the command, which must succeed, and returns its stdout.
func runIPAM(t *testing.T, env []string, args ...string) string {
	t.Helper()
	process := testenv.Start(t, ipamCommand(t, env, args...))
	check(t, process.Wait())
	return process.Stdout()
}

// await waits for a fault to strike in a process that must not end first.
func await[T any](t *testing.T, process *testenv.Process, struck <-chan T) {
	t.Helper()
	select {
	case <-struck:
	case <-process.Done():
		if len(struck) == 0 {
			t.Fatalf("the process ended before the fault: %v\n%s", process.Wait(), process.Stdout())
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// requireText takes text, or an error that must have been returned.
func requireText(t *testing.T, got any, want ...string) {
	t.Helper()
	for _, part := range want {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in:\n%v", part, got)
		}
	}
}
