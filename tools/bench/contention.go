package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/testing/testenv"
)

const (
	contenders     = 16
	callersEach    = 10
	startUpAllowed = time.Second
)

// job tells a contending process what to do.
type job struct {
	Address, Prefix string
	UsesRecipe      bool
	Start           time.Time
	// Each caller stops after Claims claims, or after For.
	Claims int
	For    time.Duration
}

// tally is what a contending process did in its time.
type tally struct {
	Done, Failed int
	Seconds      float64
}

// benchContention has many processes draw from one pool at once.
func benchContention(r *rig) {
	rate := func(usesRecipe bool) func() float64 {
		return func() float64 {
			j := job{Address: r.near.address, Prefix: r.newPlace(r.near).prefix, UsesRecipe: usesRecipe, Claims: math.MaxInt, For: 5 * time.Second}
			total := contend(must(os.Executable()), contenders, j)
			if total.Failed > 0 && !usesRecipe {
				panic(fmt.Sprint(total.Failed, " claims failed"))
			}
			return float64(total.Done) / total.Seconds
		}
	}
	rates := medians(r.repeats, rate(false), rate(true))
	work := fmt.Sprintf("Claims of %d processes with ten callers each, in one pool", contenders)
	r.report(row{work: work, unit: "/s", measured: rates[0], baseline: rates[1], against: "lock, list and put"})
}

func contend(worker string, count int, j job) (total tally) {
	j.Start = time.Now().Add(startUpAllowed)
	var processes []*testenv.Process
	for range count {
		process := must(testenv.StartProcess(exec.Command(worker, "-worker", string(must(json.Marshal(j))))))
		defer process.Close()
		processes = append(processes, process)
	}
	for _, process := range processes {
		check(process.Wait())
		var own tally
		check(json.Unmarshal([]byte(process.Stdout()), &own))
		total = tally{total.Done + own.Done, total.Failed + own.Failed, max(total.Seconds, own.Seconds)}
	}
	return total
}

func runWorker(encoded string) {
	var j job
	check(json.Unmarshal([]byte(encoded), &j))
	p := place{route: route{address: j.Address}, prefix: j.Prefix}
	client, service := p.route.client(), p.open()
	defer service.Close()
	claim := func(ctx context.Context) error {
		_, err := service.Claim(ctx, node("bench", 0))
		return err
	}
	if j.UsesRecipe {
		claim = func(ctx context.Context) error { return claimByRecipe(ctx, client, j.Prefix) }
	}
	time.Sleep(time.Until(j.Start))
	end := j.Start.Add(j.For)
	running, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	var (
		own   tally
		mutex sync.Mutex
	)
	share(callersEach, callersEach, func(int) {
		for made := 0; made < j.Claims && running.Err() == nil; made++ {
			err := claim(running)
			mutex.Lock()
			switch {
			case running.Err() != nil:
			case err == nil:
				own.Done++
			default:
				own.Failed++
			}
			mutex.Unlock()
		}
	})
	own.Seconds = min(time.Since(j.Start), j.For).Seconds()
	check(json.NewEncoder(os.Stdout).Encode(own))
}

// claimByRecipe is the usual way to share a pool in Consul: lock, list what is taken, put.
func claimByRecipe(ctx context.Context, client *api.Client, prefix string) error {
	lock, err := client.LockOpts(&api.LockOptions{Key: prefix + "/recipe-lock", LockWaitTime: 5 * time.Second})
	if err != nil {
		return err
	}
	if lost, err := lock.Lock(ctx.Done()); err != nil || lost == nil {
		return errors.Join(err, ctx.Err())
	}
	taken, _, err := client.KV().List(prefix+"/recipe/", &api.QueryOptions{RequireConsistent: true})
	if err == nil {
		_, err = client.KV().Put(&api.KVPair{Key: fmt.Sprint(prefix, "/recipe/", len(taken)), Value: []byte("bench")}, nil)
	}
	return errors.Join(err, lock.Unlock())
}
