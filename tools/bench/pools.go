package main

import (
	"bytes"
	"fmt"
	"sync/atomic"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func benchManyPools(r *rig) {
	const pools, claims = 1000, 500
	many, one := r.emptyPlace(r.near), r.newPlace(r.near)
	maker := many.open()
	defer maker.Close()
	for i := range pools {
		ranges := must(addrs.ParseRanges(fmt.Sprintf("10.%d.%d.0/24", i/256, i%256)))
		must(maker.CreatePool(ctx, model.Definition{Name: fmt.Sprintf("p%04d", i), Ranges: ranges, Roles: model.Kinds}))
	}
	choose := func(p place) float64 {
		service, request := p.open(), node("bench", 0)
		defer service.Close()
		request.Pool = ""
		return 1000 * seconds(func() { share(callersEach, claims, func(int) { must(service.Claim(ctx, request)) }) })
	}
	var listings atomic.Int64
	r.proxy.SetHook(func(request testenv.Request) testenv.Action {
		listings.Add(int64(bytes.Count(request.Body, []byte(many.prefix+`/pools/"`))))
		return testenv.Pass()
	})
	choose(many.via(r.far))
	r.proxy.SetHook(nil)
	r.report(row{work: "Listings of 1,000 definitions for 500 chosen claims", unit: "reads", measured: float64(listings.Load()), atMost: 1})
	took := medians(r.repeats, func() float64 { return choose(many) }, func() float64 { return choose(one) })
	r.report(row{work: "500 claims that choose among 1,000 pools, which fill", unit: "ms", measured: took[0], baseline: took[1], against: "one pool"})
	r.report(row{work: "`ipam pools` with 1,000 pools", unit: "ms", measured: medians(r.repeats, many.commandTrial("pools"))[0]})

	const definitions = `
resource "ipam_pool" "p" {
  count   = 37
  name    = "p${count.index}"
  subnets = [{ cidr = "10.${count.index}.0.0/16", gateway = "10.${count.index}.0.1" }]
}
data "ipam_pool" "p" {
  count = 37
  name  = ipam_pool.p[count.index].uid == "" ? "" : "p${count.index}"
}
data "ipam_pools" "all" { depends_on = [ipam_pool.p] }
`
	for _, cli := range must(testenv.FindCLIs()) {
		for _, rt := range []route{r.near, r.far, r.file} {
			runner := r.workspace(cli, must(testenv.BuildBinary()), r.emptyPlace(rt), definitions)
			took := medians(min(r.repeats, 3), func() (total float64) {
				for _, phase := range phases {
					total += timed(runner, phase...)
				}
				return total
			})
			r.report(row{work: fmt.Sprintf("37 pools and their data sources, %s, %s", cli.Name, rt.name), unit: "s", measured: took[0]})
		}
	}
}
