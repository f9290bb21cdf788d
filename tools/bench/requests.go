package main

import (
	"fmt"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

const crowd = 100_000

func (r *rig) requestsOf(work func()) float64 {
	r.proxy.ResetRequests()
	work()
	return float64(r.proxy.Requests())
}

// benchRequests applies a group of 1,000 in an empty pool, and into the gaps of a full one.
func benchRequests(r *rig) {
	const nodes = 1000
	configuration := groupIn("bench", "bench") + fmt.Sprintf(`locals { nodes = [for i in range(%d) : "worker-${i}"] }`, nodes)
	cli := must(testenv.FindCLI("tofu"))
	apply := func(p place) (state *testenv.Runner, requests, took float64) {
		state = r.state(cli, p.via(r.far), configuration)
		timed(state, "plan", "-out=saved")
		requests = r.requestsOf(func() { took = timed(state, "apply", "saved") })
		return state, requests, took
	}
	state, requests, inEmpty := apply(r.newPlace(r.near))
	r.report(row{work: "Applying a group of 1,000 in an empty pool", unit: "requests", measured: requests, atMost: 12})
	r.report(row{work: "Refreshing it", unit: "requests", measured: r.requestsOf(func() { timed(state, "plan") }), atMost: 4})

	_, requests, inGaps := apply(r.scattered(nodes))
	work := fmt.Sprintf("Applying it into scattered gaps among 100,000 claims, in %.0f requests, %s", requests, r.far.name)
	r.report(row{work: work, unit: "s", measured: inGaps, baseline: inEmpty, against: "empty pool"})
}

// scattered returns a place whose pool is full but for so many gaps, spread evenly.
func (r *rig) scattered(gaps int) place {
	p := r.newPlace(r.near)
	claims := p.fill(crowd + gaps)
	service := p.open()
	defer service.Close()
	last := slices.MaxFunc(claims, func(a, b model.Claim) int { return model.CompareAddresses(&a, &b) })
	definition := must(service.Pool(ctx, "bench")).Definition
	definition.Ranges = must(addrs.ParseRanges("10.0.0.0-" + last.Addresses()[0]))
	must(service.UpdatePool(ctx, definition))
	var freed []model.Claim
	for i := range gaps {
		freed = append(freed, claims[i*len(claims)/gaps])
	}
	for _, outcome := range service.Free(ctx, freed, nil) {
		check(outcome.Err)
	}
	return p
}
