// Package chaos runs client processes against three Consul servers, breaks both at random,
// and checks what the clients were told.
//
// Workers play the part of Terraform: each remembers its claims, and sends its calls to a
// client process, which plays the provider and may be killed. The seed fixes the order of
// the faults and each worker's dice; timing still differs from run to run.
package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// workersPerClient is as many calls as Terraform makes at once.
const workersPerClient = 10

// Options size a run. It ends when it has had both its operations and its faults.
type Options struct {
	Seed                        uint64
	Clients, Operations, Faults int
	// Restores is how many times a snapshot is restored. Such a run is judged by what its machines
	// were told, and edits no pools, since only their own states could bring the edits back.
	Restores int
	// Env holds further NAME=value entries for the clients.
	Env []string
	// Tamper, if set, sees every request that no fault is aimed at.
	Tamper testenv.Hook
	// Progress, if set, is called after each fault.
	Progress func(operations, faults int)
}

// run is what the workers and the faults share.
type run struct {
	Options
	cluster *testenv.Cluster
	direct  *ipam.Service
	clients []*client
	workers []*worker
	// pause is shared by the workers during each step.
	pause   sync.RWMutex
	pools   []model.Definition
	history *history
	// report belongs to the goroutine that injects faults, until the run is over.
	report Report
}

// Run returns an error only if the run could not be made; broken promises are in the report.
// The calling program must start with ServeIfClient, and then testenv.IsolateCache.
func Run(ctx context.Context, options Options) (Report, error) {
	binary, err := testenv.BuildBinary()
	if err != nil {
		return Report{}, err
	}
	cluster, err := testenv.StartConsulCluster()
	if err != nil {
		return Report{}, err
	}
	defer cluster.Close()
	direct, err := openService(cluster.Agents[0].Address)
	if err != nil {
		return Report{}, err
	}
	defer direct.Close()

	r := &run{Options: options, cluster: cluster, direct: direct, report: Report{Seed: options.Seed, Clients: options.Clients, Faults: map[string]int{}}}
	if r.pools, err = createPools(ctx, direct); err != nil {
		return Report{}, err
	}
	if err := r.load(ctx); err != nil {
		return Report{}, err
	}
	err = r.judge(ctx, binary)
	return r.report, err
}

func openService(address string) (*ipam.Service, error) {
	return connect.Open(connect.Settings{Consul: &connect.Consul{Address: address}}, hclog.NewNullLogger())
}

// load runs the workers and the faults, and leaves no client and no request under way.
func (r *run) load(ctx context.Context) error {
	for i := range r.Clients {
		c, err := startClient(r.cluster.Agents[i%len(r.cluster.Agents)].Address, r.Tamper, r.Env)
		if err != nil {
			return err
		}
		defer c.close()
		r.clients = append(r.clients, c)
	}
	r.history = newHistory()
	working, stop := context.WithCancel(ctx)
	var workers errgroup.Group
	for i := range r.Clients * workersPerClient {
		w := &worker{run: r, client: r.clients[i%r.Clients], owner: fmt.Sprint("worker-", i), dice: r.dice(i + 1)}
		r.workers = append(r.workers, w)
		workers.Go(func() error {
			for working.Err() == nil {
				r.pause.RLock()
				w.step()
				r.pause.RUnlock()
			}
			return nil
		})
	}
	err := r.injectFaults(working)
	stop()
	_ = workers.Wait() // they report through the history
	r.report.Took = time.Since(r.history.start)
	return err
}

func (r *run) dice(stream int) *rand.Rand { return rand.New(rand.NewPCG(r.Seed, uint64(stream))) }
