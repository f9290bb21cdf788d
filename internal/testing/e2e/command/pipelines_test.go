package command_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/testing/testenv"
)

const twoNodes = `
variable "owner" {}
variable "ttl" { default = null }
resource "ipam_node_ip" "n" {
  count = 2
  owner = var.owner
  ttl   = var.ttl
}
output "addresses" { value = join(" ", ipam_node_ip.n[*].address) }`

// pipeline is one CI run: an apply, some work, and a destroy.
type pipeline struct {
	*testenv.Workspace
	owner string
	// A run dies at the killAt-th request of the step killIn. The request is still delivered,
	// so the store does what the run never hears of.
	killIn string
	killAt int
	killed atomic.Bool
	// stillWorking keeps the run alive past the end of the test.
	stillWorking bool

	mutex     sync.Mutex
	process   *testenv.Process
	countdown int
}

// leastRequests is how many requests each step is sure to send.
var leastRequests = map[string]int{"apply": 4, "destroy": 5}

func newPipeline(s *site.Site, cli testenv.CLI, owner string) *pipeline {
	p := &pipeline{owner: owner}
	own := s.Via(func(testenv.Request) testenv.Action {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		if p.countdown--; p.countdown == 0 {
			p.killed.Store(true)
			_ = p.process.SignalGroup(syscall.SIGKILL)
		}
		return testenv.Pass()
	})
	p.Workspace = testenv.NewWorkspace(s.T, cli, append(own.Env(), "TF_VAR_owner="+owner, "TF_VAR_ttl=1h")...)
	p.Configure(twoNodes)
	return p
}

func (p *pipeline) step(args ...string) site.Result {
	p.mutex.Lock()
	process, err := testenv.StartProcess(p.Command(args...))
	if p.process = process; args[0] == p.killIn {
		p.countdown = p.killAt
	}
	p.mutex.Unlock()
	if err != nil {
		return site.Result{Code: -1, Stderr: err.Error()}
	}
	return site.Finish(process)
}

// run notes its addresses in inUse while it works, and fails if another has one of them.
func (p *pipeline) run(inUse *sync.Map) error {
	r := p.step("init")
	if r.Code == 0 {
		r = p.step("apply", "-auto-approve")
	}
	for tries := 0; tries < 50 && !p.killed.Load() && strings.Contains(r.Stderr, "No ips available"); tries++ {
		r = p.step("apply", "-auto-approve")
	}
	if p.killed.Load() {
		return nil
	} else if r.Code != 0 {
		return fmt.Errorf("%s: %s", p.owner, r.Stderr)
	}
	_, output, _ := strings.Cut(r.Stdout, "\naddresses = ")
	addresses := strings.Fields(strings.ReplaceAll(output, `"`, ""))
	if len(addresses) != 2 {
		return fmt.Errorf("%s has no two addresses:\n%s", p.owner, r.Stdout)
	}
	for _, address := range addresses {
		if other, taken := inUse.LoadOrStore(address, p.owner); taken {
			return fmt.Errorf("%s and %s both use %s", p.owner, other, address)
		}
	}
	if p.stillWorking {
		return nil
	}
	for _, address := range addresses {
		inUse.Delete(address)
	}
	if r = p.step("destroy", "-auto-approve"); r.Code != 0 && !p.killed.Load() {
		return fmt.Errorf("%s: %s", p.owner, r.Stderr)
	}
	return nil
}

// Five waves of ten runs share room for ten, two hours apart. What the killed runs of one wave
// hold is in the way of the next, until the collector that runs beside it frees that.
func TestFiftyPipelinesThroughAPoolForTen(t *testing.T) {
	t.Parallel()
	const waves, perWave = 5, 10
	seed := rand.Uint64()
	t.Log("seed", seed)
	random, clis := rand.New(rand.NewPCG(seed, 0)), testenv.CLIs(t)

	s := site.New(t).Pool("ci", "10.0.0.1-10.0.0.23")
	cluster := testenv.NewWorkspace(t, clis[0], append(s.Env(), "TF_VAR_owner=long-lived")...)
	cluster.Configure(twoNodes)
	cluster.Init()
	cluster.Apply()
	s.ClaimNode("long-lived", "renewed", "--ttl", "3h")
	longLived := s.List()
	var inUse sync.Map
	for _, c := range longLived {
		inUse.Store(c.Addresses[0], c.Owner)
	}

	var killed, collected int
	live := []string{"long-lived"}
	for wave := range waves {
		var (
			runs  []*pipeline
			group errgroup.Group
			ended = make(chan error, 1)
		)
		for n := wave * perWave; n < (wave+1)*perWave; n++ {
			p := newPipeline(s, clis[n%2], fmt.Sprintf("run-%02d", n))
			if n%3 == 0 {
				p.killIn = []string{"apply", "destroy"}[random.IntN(2)]
				p.killAt = 1 + random.IntN(leastRequests[p.killIn])
			} else if p.stillWorking = n >= 46; p.stillWorking {
				live = append(live, p.owner)
			}
			runs = append(runs, p)
			group.Go(func() error { return p.run(&inUse) })
		}
		go func() { ended <- group.Wait() }()
		for len(ended) == 0 {
			collected += len(require.JSON[[]site.Listed](t, s.OK("gc", "--yes", "--json")))
			require.Equal(t, "the long-lived cluster", s.List("--owner", "long-lived"), longLived)
			time.Sleep(500 * time.Millisecond)
		}
		require.NoError(t, <-ended)
		killed += len(slices.DeleteFunc(runs, func(p *pipeline) bool { return !p.killed.Load() }))
		s.Advance(2 * time.Hour)
		for _, owner := range live {
			s.OK("renew", "--owner", owner)
		}
	}
	collected += len(require.JSON[[]site.Listed](t, s.OK("gc", "--yes", "--json")))
	t.Logf("%d runs were killed, and left %d claims", killed, collected)
	require.Equal(t, "killed runs", killed, 17)
	require.Equal(t, "some of them left claims", collected > 0, true)

	left, want := map[string]string{}, map[string]string{}
	for _, c := range s.List() {
		left[c.Addresses[0]] = c.Owner
	}
	for address, owner := range inUse.Range {
		want[address.(string)] = owner.(string)
	}
	require.Equal(t, "what is left", left, want)
	require.Equal(t, "its owners", site.Owners(s.List()), live)
	cluster.RequireEmptyPlan()
	s.OK("check")
}
