package main

import (
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// claimAndRelease writes two events for each of n claims.
func claimAndRelease(service *ipam.Service, callers, n int) {
	share(callers, n, func(i int) {
		grant := must(service.Claim(ctx, node("bench", i)))
		check(service.Release(ctx, grant.Held()))
	})
}

// benchHistory asks about one address in a history that is full, and has a transaction for every few events.
func benchHistory(r *rig) {
	p := r.newPlace(r.near)
	service := p.open()
	defer service.Close()
	claimAndRelease(service, 3, model.MaxEvents/2)
	took := medians(r.repeats, p.commandTrial("whois", "10.0.97.5", "--at", "1s"))
	r.report(row{work: "`ipam whois --at` among 100,000 events", unit: "ms", measured: took[0], atMost: 1000})
}

// benchGrowth shows that pruning bounds what a pool stores.
func benchGrowth(r *rig) {
	p := r.newPlace(r.near)
	service := p.open()
	defer service.Close()
	megabytesAfter := func(callers, n int) (size float64) {
		claimAndRelease(service, callers, n)
		pairs, _, err := r.near.client().KV().List(p.prefix+"/", nil)
		check(err)
		for _, pair := range pairs {
			size += float64(len(pair.Key)+len(pair.Value)) / (1 << 20)
		}
		return size
	}
	early := megabytesAfter(3, model.MaxEvents/2)
	late := megabytesAfter(53, 9*model.MaxEvents/2)
	r.report(row{work: "A pool's stored size after a million claims and releases", unit: "MB", measured: late, baseline: early, against: "after 100,000"})
}
