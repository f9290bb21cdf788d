package ipam_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

func TestCandidatesAreTriedByPriorityThenName(t *testing.T) {
	onBothStores(t, func(w *world) {
		node := from("", model.KindNode)
		w.refused(w.try(node), model.ErrNoPool, "no pools at all")
		urgent := ranged("z", "10.0.2.1", model.KindNode)
		urgent.Priority = -1
		for _, d := range []model.Definition{
			ranged("b", "10.0.1.1", model.KindNode), ranged("a", "10.0.0.1", model.KindNode), urgent,
			ranged("six", "fd00::1", model.KindNode, model.KindVIP), ranged("roleless", "10.0.3.1"),
		} {
			// Another process makes them, so this one's catalog is out of date.
			_, err := w.process().CreatePool(w.Context(), d)
			w.ok(err)
		}
		w.gets(node, "10.0.2.1")
		w.gets(node, "10.0.0.1")
		w.gets(node, "10.0.1.1")
		w.refused(w.try(node), model.ErrNoIPs, `Pool "z"`, `Pool "a"`, `Pool "b"`)
		w.gets(from("", model.KindVIP), "fd00::1")
		w.refused(w.try(prefixOf("", 24)), model.ErrNoPool, "a: its roles [node] do not include prefix", "roleless: it has no roles")
		w.refused(w.try(from("a", model.KindVIP)), model.ErrNoPool, "do not include vip")
		w.gets(from("roleless", model.KindVIP), "10.0.3.1")
	})
}

func TestANamespaceNeverSpillsIntoGlobalPools(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("global", "10.0.0.1-9, fd00::1", model.KindNode))
		blue := from("", model.KindNode)
		blue.Namespace = "blue"
		w.gets(blue, "10.0.0.1")

		own := ranged("own", "10.1.0.1", model.KindNode)
		own.Namespace = "blue"
		pool, err := w.process().CreatePool(w.Context(), own)
		w.ok(err)
		w.gets(blue, "10.1.0.1")
		w.refused(w.try(blue), model.ErrNoIPs)
		own = pool.Definition
		own.Frozen = true
		w.ok(w.edit(own))
		w.refused(w.try(blue), model.ErrFrozen)
		blue.Families = []addrs.Family{addrs.IPv6}
		w.refused(w.try(blue), model.ErrNoPool, "own: it has no IPv6 addresses", `global: it is global, and namespace "blue" has pools of its own`)
		w.refused(w.try(from("own", model.KindNode)), model.ErrNoPool, `only namespace "blue"`)
	})
}

func TestSelectorsWithinAndAddressSpaces(t *testing.T) {
	onBothStores(t, func(w *world) {
		for _, site := range []string{"east", "west"} {
			d := ranged(site, "10.0.0.0/24, fd00::/64", model.KindNode)
			d.AddressSpace, d.Labels = site, model.Labels{"site": site}
			w.create(d)
		}
		r := from("", model.KindNode)
		w.refused(w.try(r), model.ErrNoPool, "different address spaces")
		r.Selector, r.Within = model.Labels{"site": "west"}, rangesOf("fd00::100/120")
		if grant := w.gets(r, "fd00::100"); grant.ID.Pool() != "west" {
			w.Fatalf("the claim is in %s", grant.ID.Pool())
		}
		r.Families = addrs.Families[:]
		w.gets(r, "10.0.0.1 fd00::101")
		r.Within = rangesOf("10.9.0.0/24")
		w.refused(w.try(r), model.ErrNoPool, "west: it has nothing within 10.9.0.0-10.9.0.255", "east: its labels do not match")
	})
}

func TestAFullPoolReclaimsOnlyIfItMay(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("ci", "10.0.0.1-2"))
		leased := from("ci", model.KindNode)
		leased.TTL = model.Duration(time.Hour)
		lapsed := w.gets(leased, "10.0.0.1")
		w.gets(from("ci", model.KindNode), "10.0.0.2")
		w.wait(time.Hour)
		w.finds(lapsed.Held(), model.StatusExpiring)
		w.wait(time.Second)
		w.finds(lapsed.Held(), model.StatusExpired)
		w.refused(w.try(leased), model.ErrNoIPs, "2 of 2 are held, 1 of them past their lease", "ipam gc --pool ci")
		d.ReclaimExpired = true
		w.ok(w.edit(d))
		w.gets(leased, "10.0.0.1")
		w.finds(lapsed.Held(), model.StatusTaken)
		w.refused(w.try(leased), model.ErrNoIPs)
	})
}

func TestALongRowOfFullPoolsTakesFewRequests(t *testing.T) {
	onBothStores(t, func(w *world) {
		const pools = 70
		for i := range pools {
			w.create(ranged(fmt.Sprintf("p%02d", i), fmt.Sprint("10.0.0.", i), model.KindNode))
			if i != 50 {
				w.gets(from(fmt.Sprintf("p%02d", i), model.KindNode), "")
			}
		}
		w.Service = w.process()
		w.requests.Store(0)
		w.gets(from("", model.KindNode), "10.0.0.50")
		if requests := w.requests.Load(); requests > 12 {
			w.Fatalf("the claim took %d requests", requests)
		}
		w.refused(w.try(from("", model.KindNode)), model.ErrNoIPs, `Pool "p04"`, "65 more pools are full too")
	})
}
