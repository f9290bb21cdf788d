package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

const crowd = 100_000

// benchCallers compares claims with bare puts, which no design on Consul can beat one by one.
func benchCallers(r *rig) {
	for _, c := range []struct {
		route          route
		callers, count int
		atLeast        float64
	}{{r.near, 1, 1000, 0.7}, {r.far, 1, 50, 0.7}, {r.near, 10, 4000, 1}, {r.far, 10, 500, 0.7}} {
		rate := func(work func(int)) float64 {
			share(c.callers, c.callers, work) // opens the connections and the session
			return float64(c.count) / seconds(func() { share(c.callers, c.count, work) })
		}
		rates := medians(r.repeats, func() float64 {
			service := r.newPlace(c.route).open()
			defer service.Close()
			return rate(func(i int) { must(service.Claim(ctx, node("bench", i))) })
		}, func() float64 {
			kv, prefix := c.route.client().KV(), r.emptyPlace(c.route).prefix
			return rate(func(i int) {
				must(kv.Put(&api.KVPair{Key: fmt.Sprint(prefix, "/", i), Value: []byte(fmt.Sprint(rand.Int()))}, nil))
			})
		})
		work := "One caller, "
		if c.callers > 1 {
			work = fmt.Sprintf("One process, %d callers, ", c.callers)
		}
		r.report(row{work: work + c.route.name, unit: "/s", measured: rates[0], baseline: rates[1], against: "bare put", atLeast: c.atLeast, charted: true})
	}
}

// benchFullPool compares a claim in a large pool with one in an empty pool.
func benchFullPool(r *rig) {
	const count = 500
	full := r.newPlace(r.near)
	claims := full.fill(crowd)
	service := full.open()
	defer service.Close()
	// The pool is cut to what it holds, so that picks must go into its gaps.
	definition := must(service.Pool(ctx, "bench")).Definition
	last := slices.MaxFunc(claims, func(a, b model.Claim) int { return a.Blocks[0].Addr().Compare(b.Blocks[0].Addr()) })
	definition.Ranges = must(addrs.ParseRanges("10.0.0.0-" + last.Blocks[0].Addr().String()))
	must(service.UpdatePool(ctx, definition))
	rand.Shuffle(len(claims), func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })

	compare := func(work string, before func(), after func(model.Grant)) {
		costs := medians(r.repeats, func() float64 { return claimCost(service, count, before, after) }, func() float64 {
			empty := r.newPlace(r.near).open()
			defer empty.Close()
			return claimCost(empty, count, func() {}, func(model.Grant) {})
		})
		r.report(row{work: work, unit: "ms", measured: costs[0], baseline: costs[1], against: "empty pool", atMost: 1.5, charted: true})
	}
	var freed int
	compare("A claim among 100,000, one address free", func() {
		freed = rand.IntN(crowd)
		check(service.Release(ctx, claims[freed].Held()))
	}, func(g model.Grant) { claims[freed] = g.Claim })
	for _, outcome := range service.Free(ctx, claims[:crowd/2], nil) {
		check(outcome.Err)
	}
	compare("A claim among 100,000, a random half released", func() {}, func(model.Grant) {})
}

// claimCost is the mean time of a claim, in milliseconds.
func claimCost(service *ipam.Service, count int, before func(), after func(model.Grant)) float64 {
	var total float64
	for i := range count {
		before()
		var grant model.Grant
		total += seconds(func() { grant = must(service.Claim(ctx, node("bench", i))) })
		after(grant)
	}
	return 1000 * total / float64(count)
}
