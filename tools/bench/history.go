package main

import (
	"terraform-provider-ipam/internal/model"
)

// benchHistory asks about one address in a history that is full, and has a transaction for every few events.
func benchHistory(r *rig) {
	const callers, rounds, claimsEach = 3, 2, model.MaxEvents / 2
	p := r.newPlace(r.near)
	service := p.open()
	defer service.Close()
	var sizes [rounds]float64
	for round := range rounds {
		share(callers+round*50, claimsEach*(1+8*round), func(i int) {
			grant := must(service.Claim(ctx, node("bench", i)))
			check(service.Release(ctx, grant.Held()))
		})
		pairs, _, err := r.near.client().KV().List(p.prefix+"/", nil)
		check(err)
		for _, pair := range pairs {
			sizes[round] += float64(len(pair.Key)+len(pair.Value)) / (1 << 20)
		}
		if round == 0 {
			took := medians(r.repeats, p.commandTrial("whois", "10.0.97.5", "--at", "1s"))
			r.report(row{work: "`ipam whois --at` among 100,000 events", unit: "ms", measured: took[0], atMost: 1000})
		}
	}
	r.report(row{work: "A pool's stored size after a million claims and releases", unit: "MB", measured: sizes[1], baseline: sizes[0], against: "after 100,000"})
}
