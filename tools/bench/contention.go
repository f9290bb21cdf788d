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
	// Waits has the seconds of every call. One that the end cut short counts with what it had waited.
	Waits []float64
}

// benchContention measures two ways, because the recipe is unfair: while there is no end of
// work a few lucky callers keep the lock busy, and the rest sleep for 5 s at a time.
func benchContention(r *rig) {
	r.compareContention("10 claims each", r.near, job{Claims: 10, For: time.Minute}, true)
	r.compareContention("nonstop for 10 s", r.near, job{Claims: math.MaxInt, For: 10 * time.Second}, true)
	r.compareContention("nonstop for 10 s", r.far, job{Claims: math.MaxInt, For: 10 * time.Second}, false)
}

func (r *rig) compareContention(how string, rt route, j job, hasTargets bool) {
	var rates, waits [2][]float64
	failed := 0
	for range min(r.repeats, 3) {
		for i, usesRecipe := range []bool{false, true} {
			j.Address, j.Prefix, j.UsesRecipe = rt.address, r.newPlace(rt).prefix, usesRecipe
			total := contend(j)
			rates[i] = append(rates[i], float64(total.Done)/total.Seconds)
			waits[i] = append(waits[i], 1000*percentile(total.Waits, 99))
			if !usesRecipe {
				failed += total.Failed
			}
		}
	}
	work := fmt.Sprintf("%d processes of %d callers, %s, %s", contenders, callersEach, how, rt.name)
	rate := row{work: work, unit: "/s", measured: median(rates[0]), baseline: median(rates[1]), against: "recipe"}
	wait := row{work: fmt.Sprintf("The same: p99 wait, with %d failed calls", failed), unit: "ms", measured: median(waits[0]), baseline: median(waits[1]), against: "recipe"}
	if hasTargets {
		rate.atLeast, rate.charted, wait.atMost = 75, true, 0.05
	}
	r.report(rate)
	r.report(wait)
}

func contend(j job) (total tally) {
	j.Start = time.Now().Add(startUpAllowed)
	var processes []*testenv.Process
	for range contenders {
		process := must(testenv.StartProcess(exec.Command(must(os.Executable()), "-worker", string(must(json.Marshal(j))))))
		defer process.Close()
		processes = append(processes, process)
	}
	for _, process := range processes {
		check(process.Wait())
		var own tally
		check(json.Unmarshal([]byte(process.Stdout()), &own))
		total = tally{total.Done + own.Done, total.Failed + own.Failed, max(total.Seconds, own.Seconds), append(total.Waits, own.Waits...)}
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
			started := time.Now()
			err := claim(running)
			mutex.Lock()
			own.Waits = append(own.Waits, min(time.Since(started), end.Sub(started)).Seconds())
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
