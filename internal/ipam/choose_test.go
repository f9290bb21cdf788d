package ipam_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
)

func TestCandidatesAreTriedByPriorityThenName(t *testing.T) {
	onBothStores(t, func(w *world) {
		node := from("", ipam.KindNode)
		w.refused(w.try(node), ipam.ErrNoPool, "no pools at all")
		urgent := ranged("z", "10.0.2.1", ipam.KindNode)
		urgent.Priority = -1
		for _, d := range []ipam.Definition{
			ranged("b", "10.0.1.1", ipam.KindNode), ranged("a", "10.0.0.1", ipam.KindNode), urgent,
			ranged("six", "fd00::1", ipam.KindNode, ipam.KindVIP), ranged("roleless", "10.0.3.1"),
		} {
			// Another process makes them, so this one's catalog is out of date.
			_, err := w.process().CreatePool(w.Context(), d)
			w.ok(err)
		}
		w.gets(node, "10.0.2.1")
		w.gets(node, "10.0.0.1")
		w.gets(node, "10.0.1.1")
		w.refused(w.try(node), ipam.ErrNoIPs, `Pool "z"`, `Pool "a"`, `Pool "b"`)
		w.gets(from("", ipam.KindVIP), "fd00::1")
		w.refused(w.try(prefixOf("", 24)), ipam.ErrNoPool, "a: its roles [node] do not include prefix", "roleless: it has no roles")
		w.refused(w.try(from("a", ipam.KindVIP)), ipam.ErrNoPool, "do not include vip")
		w.gets(from("roleless", ipam.KindVIP), "10.0.3.1")
	})
}

func TestANamespaceNeverSpillsIntoGlobalPools(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("global", "10.0.0.1-9, fd00::1", ipam.KindNode))
		blue := from("", ipam.KindNode)
		blue.Namespace = "blue"
		w.gets(blue, "10.0.0.1")

		own := ranged("own", "10.1.0.1", ipam.KindNode)
		own.Namespace = "blue"
		pool, err := w.process().CreatePool(w.Context(), own)
		w.ok(err)
		w.gets(blue, "10.1.0.1")
		w.refused(w.try(blue), ipam.ErrNoIPs)
		own = pool.Definition
		own.Frozen = true
		w.ok(w.edit(own))
		w.refused(w.try(blue), ipam.ErrFrozen)
		blue.Families = []addrs.Family{addrs.IPv6}
		w.refused(w.try(blue), ipam.ErrNoPool, "own: it has no IPv6 addresses", `global: it is global, and namespace "blue" has pools of its own`)
		w.refused(w.try(from("own", ipam.KindNode)), ipam.ErrNoPool, `only namespace "blue"`)
	})
}

func TestSelectorsWithinAndAddressSpaces(t *testing.T) {
	onBothStores(t, func(w *world) {
		for _, site := range []string{"east", "west"} {
			d := ranged(site, "10.0.0.0/24, fd00::/64", ipam.KindNode)
			d.AddressSpace, d.Labels = site, ipam.Labels{"site": site}
			w.create(d)
		}
		r := from("", ipam.KindNode)
		w.refused(w.try(r), ipam.ErrNoPool, "different address spaces")
		r.Selector, r.Within = ipam.Labels{"site": "west"}, rangesOf("fd00::100/120")
		if grant := w.gets(r, "fd00::100"); grant.ID.Pool() != "west" {
			w.Fatalf("the claim is in %s", grant.ID.Pool())
		}
		r.Families = addrs.Families[:]
		w.gets(r, "10.0.0.1 fd00::101")
		r.Within = rangesOf("10.9.0.0/24")
		w.refused(w.try(r), ipam.ErrNoPool, "west: it has nothing within 10.9.0.0-10.9.0.255", "east: its labels do not match")
	})
}

func TestAFullPoolReclaimsOnlyIfItMay(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("ci", "10.0.0.1-2"))
		leased := from("ci", ipam.KindNode)
		leased.TTL = ipam.Duration(time.Hour)
		lapsed := w.gets(leased, "10.0.0.1")
		w.gets(from("ci", ipam.KindNode), "10.0.0.2")
		w.wait(time.Hour)
		w.finds(lapsed.Held(), ipam.StatusExpiring)
		w.wait(time.Second)
		w.finds(lapsed.Held(), ipam.StatusExpired)
		w.refused(w.try(leased), ipam.ErrNoIPs, "2 of 2 are held, 1 of them past their lease", "ipam gc --pool ci")
		d.ReclaimExpired = true
		w.ok(w.edit(d))
		w.gets(leased, "10.0.0.1")
		w.finds(lapsed.Held(), ipam.StatusTaken)
		w.refused(w.try(leased), ipam.ErrNoIPs)
	})
}

func TestALongRowOfFullPoolsTakesFewRequests(t *testing.T) {
	onBothStores(t, func(w *world) {
		const pools = 70
		for i := range pools {
			w.create(ranged(fmt.Sprintf("p%02d", i), fmt.Sprint("10.0.0.", i), ipam.KindNode))
			if i != 50 {
				w.gets(from(fmt.Sprintf("p%02d", i), ipam.KindNode), "")
			}
		}
		w.Service = w.process()
		w.requests.Store(0)
		w.gets(from("", ipam.KindNode), "10.0.0.50")
		if requests := w.requests.Load(); requests > 12 {
			w.Fatalf("the claim took %d requests", requests)
		}
		w.refused(w.try(from("", ipam.KindNode)), ipam.ErrNoIPs, `Pool "p04"`, "65 more pools are full too")
	})
}
