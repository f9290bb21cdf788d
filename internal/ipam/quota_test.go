package ipam_test

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

func ownedBy(owner string, r model.Request) model.Request {
	r.Owner = owner
	return r
}

func TestQuotasHoldUnderAnyConcurrency(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := lan()
		d.Quotas = []model.Quota{{Owners: "ci-*", Each: new(addrs.CountOf(10)), Total: new(addrs.CountOf(100))}}
		w.create(d)
		var running sync.WaitGroup
		for p := range 16 {
			service := w.process()
			for range 12 {
				running.Go(func() {
					if _, err := service.Claim(w.Context(), ownedBy(fmt.Sprint("ci-", p%12), from("lan", model.KindNode))); err != nil && !errors.Is(err, model.ErrQuota) {
						w.Error(err)
					}
				})
			}
		}
		running.Wait()
		w.counts("lan", "253 100 0 153")
		w.same(model.LargestOwners(w.list(model.Filter{Owners: "ci-*"}))[0].Addresses, 10)
		w.gets(from("lan", model.KindNode), "")
	})
}

func TestQuotasCoverGrowthAndHandoverButNeverARestore(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.1-50", model.Kinds...))
		set, other := w.gets(ownedBy("ci-1", setOf("p", 3, false)), ""), w.gets(from("p", model.KindNode), "")
		d.Quotas = []model.Quota{{Owners: "ci-*", Each: new(addrs.CountOf(2))}}
		w.ok(w.edit(d))
		w.update(set, ownedBy("ci-1", setOf("", 3, false)))
		_, err := w.Update(w.Context(), set.Held(), ownedBy("ci-1", setOf("", 4, false)))
		w.refused(err, model.ErrQuota, `owners "ci-*" is 2 addresses each`, `"ci-1" holds 3`, "no ips available")
		_, err = w.Update(w.Context(), other.Held(), ownedBy("ci-1", from("", model.KindNode)))
		w.refused(err, model.ErrNoIPs)
		w.refused(w.try(ownedBy("ci-2", groupOf("p", "a", "b", "c"))), model.ErrQuota)
		w.refused(w.try(ownedBy("ci-2", prefixOf("p", 30))), model.ErrQuota)
		w.allOK(w.Free(w.Context(), w.list(model.Filter{Owner: "ci-1"}), nil))
		w.update(set, ownedBy("ci-1", setOf("", 3, false)))

		w.create(ranged("q", "10.0.1.1", model.KindNode))
		w.gets(ownedBy("ci-1", from("", model.KindNode)), "10.0.1.1")

		w.gets(ownedBy("ci-3", from("p", model.KindNode)), "")
		w.requests.Store(0)
		w.gets(ownedBy("ci-3", from("p", model.KindNode)), "")
		w.same(w.requests.Load(), 1)

		w.deleteByHand(store.DeleteTree, "ledgers/p/quotas/")
		w.repair()
		w.refused(w.try(ownedBy("ci-3", from("p", model.KindNode))), model.ErrQuota)
	})
}
