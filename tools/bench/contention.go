package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/testenv"
)

const (
	contenders     = 16
	contendingFor  = 15 * time.Second
	callersEach    = 10
	startUpAllowed = time.Second
)

// job tells a contending process what to do.
type job struct {
	Address, Prefix string
	UsesRecipe      bool
	Start           time.Time
}

// tally is what a contending process did in its time.
type tally struct {
	Done, Failed int
	// Waits has the seconds of every call. One that the end cut short counts with what it had waited.
	Waits []float64
}

func benchContention(r *rig) {
	for _, rt := range []route{r.near, r.far} {
		var rates, waits [2][]float64
		failed := 0
		for range min(r.repeats, 3) {
			for i, usesRecipe := range []bool{false, true} {
				total := contend(job{Address: rt.address, Prefix: r.newPlace(rt).prefix, UsesRecipe: usesRecipe})
				rates[i] = append(rates[i], float64(total.Done)/contendingFor.Seconds())
				waits[i] = append(waits[i], 1000*percentile(total.Waits, 99))
				if !usesRecipe {
					failed += total.Failed
				}
			}
		}
		work := fmt.Sprintf("%d processes of %d callers, %s", contenders, callersEach, rt.name)
		rate := row{work: work, unit: "/s", measured: median(rates[0]), baseline: median(rates[1]), against: "lock + list + put"}
		wait := row{work: work + ": p99 wait", unit: "ms", measured: median(waits[0]), baseline: median(waits[1]), against: "lock + list + put"}
		if rt == r.near {
			rate.atLeast, rate.charted, wait.atMost = 75, true, 0.05
		}
		r.report(rate)
		r.report(wait)
		r.report(row{work: work + ": failures", measured: float64(failed), unit: "calls"})
	}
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
		total = tally{total.Done + own.Done, total.Failed + own.Failed, append(total.Waits, own.Waits...)}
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
	end := j.Start.Add(contendingFor)
	running, cancel := context.WithDeadline(ctx, end)
	defer cancel()
	var (
		own   tally
		mutex sync.Mutex
	)
	share(callersEach, callersEach, func(int) {
		for running.Err() == nil {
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
	taken, _, err := client.KV().Keys(prefix+"/recipe/", "", &api.QueryOptions{RequireConsistent: true})
	if err == nil {
		_, err = client.KV().Put(&api.KVPair{Key: fmt.Sprint(prefix, "/recipe/", len(taken)), Value: []byte("bench")}, nil)
	}
	return errors.Join(err, lock.Unlock())
}
