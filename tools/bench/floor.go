package main

import (
	"fmt"

	"github.com/hashicorp/consul/api"
)

// benchFloor splits the cost of a claim between Consul and this code. Its baseline sends
// transactions of the same shape back to back, and decides nothing.
func benchFloor(r *rig) {
	const transactions = 300
	for _, callers := range []int{1, callersEach} {
		service := r.newPlace(r.near).open()
		send := bareTransaction(r.near.client(), r.emptyPlace(r.near).prefix, callers)
		claims := transactions * callers
		took := medians(2*r.repeats-1, func() float64 {
			return seconds(func() { share(callers, claims, func(i int) { must(service.Claim(ctx, node("bench", i))) }) })
		}, func() float64 {
			return seconds(func() { share(1, transactions, func(int) { send() }) })
		})
		service.Close()
		r.report(row{
			work: fmt.Sprintf("Claims at %d to a transaction, Consul", callers), unit: "/s",
			measured: float64(claims) / took[0], baseline: float64(claims) / took[1], against: "bare transaction",
		})
	}
}

// bareTransaction returns a function that writes the keys of so many claims, at their usual sizes.
func bareTransaction(client *api.Client, prefix string, claims int) func() {
	const headBytes, claimBytes, indexBytes = 1200, 230, 16
	session, _, err := client.Session().CreateNoChecks(nil, nil)
	check(err)
	ledger, serial := prefix+"/ledgers/bench/", 0
	return func() {
		var ops api.TxnOps
		add := func(verb api.KVOp, key string, size int) {
			op := &api.KVTxnOp{Verb: verb, Key: ledger + key, Session: session}
			if size > 0 {
				op.Session, op.Value = "", fmt.Appendf(nil, "%0*d", size, serial)
			}
			ops = append(ops, &api.TxnOp{KV: op})
		}
		add(api.KVLock, "lock", 0)
		add(api.KVUnlock, "lock", 0)
		add(api.KVCheckNotExists, "definition", 0)
		add(api.KVSet, "head", headBytes)
		for range claims {
			serial++
			name := fmt.Sprintf("%016x", uint64(serial)*0x9e3779b97f4a7c15) // scattered, as ids and hashes are
			add(api.KVSet, "claims/"+name, claimBytes)
			add(api.KVSet, "owners/0123456789abcdef/"+name+"/"+name, indexBytes)
		}
		applied, response, _, err := client.Txn().Txn(ops, nil)
		check(err)
		if !applied {
			panic(response.Errors[0].What)
		}
	}
}
