package ledger

import (
	"cmp"
	"net/netip"
	"slices"
	"sort"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

// appendHosts takes addresses from the start of r until there are limit in all.
func appendHosts(hosts []netip.Prefix, r netipx.IPRange, limit int) []netip.Prefix {
	for a := r.From(); len(hosts) < limit && r.Contains(a); a = a.Next() {
		hosts = append(hosts, addrs.Host(a))
	}
	return hosts
}

// Pick is what to pick for. A freed address rests: it is picked only when no other fits, the
// one whose rest ends first.
type Pick struct {
	Spec   *model.Spec
	Family addrs.Family
	// SpareSeized leaves out what was freed by anyone but its holder, and still rests.
	SpareSeized bool
}

// search describes all that the pick may take, resting or not.
func (v *View) search(p Pick) occupancy.GapSearch {
	g := occupancy.GapSearch{Within: v.pool.Allowed(p.Spec, p.Family), CoolingAfter: v.restedSince(v.reuseDelay()), Now: v.clock.Earlier()}
	if p.Spec.Kind != model.KindPrefix {
		g.Singles = v.pool.Singles()
	}
	return g
}

// resting visits what the search admits and still rests, in the order in which it is picked.
func (v *View) resting(g occupancy.GapSearch, p Pick, visit func(r netipx.IPRange, until time.Time) bool) error {
	if p.SpareSeized {
		g.MaxRest = model.RestAfterRelease.For
	}
	return v.taken.Resting(g, v.head.Cursors[p.Family.Index()], func(run occupancy.Run) bool {
		until := run.FreedAt().Add(run.Rest())
		return until.Before(g.Now) || visit(run.Range, until)
	})
}

// usable wraps a visitor so that it sees only what the kind may take: kube-vip never serves an
// address that ends in .0 or .255.
func usable(kind model.Kind, visit func(netipx.IPRange) bool) func(netipx.IPRange) bool {
	if kind.Role() == model.KindNode {
		return visit
	}
	return func(gap netipx.IPRange) bool {
		for part := range addrs.WithoutOctetEdges(gap) {
			if !visit(part) {
				return false
			}
		}
		return true
	}
}

// PickAddresses picks n addresses, or none if there are too few. They rise from where the last
// pick ended, and wrap. HoldPicked takes them.
func (v *View) PickAddresses(p Pick, n int) (picked []netip.Prefix, err error) {
	g := v.search(p)
	if p.Spec.Contiguous {
		return v.soonest(g, p, func(g occupancy.GapSearch) ([]netip.Prefix, error) { return v.fromCursor(g, p, n) })
	}
	g.RestedBy = g.Now.Add(-time.Second)
	if picked, err = v.fromCursor(g, p, n); err == nil && len(picked) < n {
		take := usable(p.Spec.Kind, func(r netipx.IPRange) bool {
			picked = appendHosts(picked, r, n)
			return len(picked) < n
		})
		err = v.resting(v.search(p), p, func(r netipx.IPRange, _ time.Time) bool { return take(r) })
	}
	if len(picked) < n {
		return nil, err
	}
	return picked, err
}

// fromCursor returns up to n addresses, or for a contiguous set n or none.
func (v *View) fromCursor(g occupancy.GapSearch, p Pick, n int) (picked []netip.Prefix, err error) {
	passes := []addrs.Set{g.Within}
	if cursor := v.head.Cursors[p.Family.Index()]; cursor.IsValid() && cursor.Next().IsValid() {
		space := p.Family.Space()
		passes = []addrs.Set{g.Within.Clip(netipx.IPRangeFrom(cursor.Next(), space.To())), g.Within}
		// A stretch may begin behind the cursor and end after it.
		if !p.Spec.Contiguous {
			passes[1] = g.Within.Clip(netipx.IPRangeFrom(space.From(), cursor))
		}
	}
	for i := 0; err == nil && i < len(passes) && len(picked) < n; i++ {
		g.Within = passes[i]
		err = v.taken.Gaps(g, usable(p.Spec.Kind, func(free netipx.IPRange) bool {
			if !p.Spec.Contiguous || !addrs.Size(free).Less(addrs.CountOf(uint64(n))) {
				picked = appendHosts(picked, free, n)
			}
			return len(picked) < n
		}))
	}
	return picked, err
}

// soonest returns what find gives once as few rests as possible are cut short.
func (v *View) soonest(g occupancy.GapSearch, p Pick, find func(occupancy.GapSearch) ([]netip.Prefix, error)) ([]netip.Prefix, error) {
	rested := g
	rested.RestedBy = g.Now.Add(-time.Second)
	best, err := find(rested)
	if best != nil || err != nil {
		return best, err
	}
	var ends []time.Time
	err = v.resting(g, p, func(_ netipx.IPRange, until time.Time) bool {
		ends = append(ends, until)
		return true
	})
	if p.SpareSeized {
		g.MaxRest = model.RestAfterRelease.For
	}
	ends = slices.Compact(ends)
	sort.Search(len(ends), func(i int) bool {
		g.RestedBy = ends[i]
		found, findErr := find(g)
		if err = cmp.Or(err, findErr); found != nil {
			best = found
		}
		return found != nil
	})
	return best, err
}

// HoldPicked holds what PickAddresses returned, and moves the cursor on.
func (tx *Tx) HoldPicked(claim *model.Claim, picked []netip.Prefix) error {
	last := picked[len(picked)-1].Addr()
	tx.head.Cursors[addrs.FamilyOf(last).Index()] = last
	return tx.Hold(claim, picked)
}

// PickNext picks the n addresses that follow a contiguous set, or none.
func (v *View) PickNext(claim *model.Claim, n int) (picked []netip.Prefix, err error) {
	last := claim.Blocks[len(claim.Blocks)-1].Addr()
	wanted := netipx.IPRangeFrom(last.Next(), addrs.Advance(last, addrs.CountOf(uint64(n))))
	if !wanted.IsValid() {
		return nil, nil
	}
	g := v.search(Pick{Spec: &claim.Spec, Family: addrs.FamilyOf(last)})
	g.Within = g.Within.Clip(wanted)
	err = v.taken.Gaps(g, usable(claim.Kind, func(free netipx.IPRange) bool {
		if free == wanted {
			picked = appendHosts(nil, wanted, n)
		}
		return false
	}))
	return picked, err
}

// PickPrefix picks an aligned prefix from the smallest gap that fits, the lowest first, or none.
func (v *View) PickPrefix(p Pick, length int) ([]netip.Prefix, error) {
	if length > p.Family.Bits() {
		return nil, model.Invalid("prefix_length", "An %s prefix cannot be %d bits long.", p.Family.Title(), length)
	}
	g := v.search(p)
	g.HostBits = p.Family.Bits() - length
	return v.soonest(g, p, func(g occupancy.GapSearch) (best []netip.Prefix, err error) {
		var bestSize addrs.Count
		err = v.taken.Gaps(g, func(gap netipx.IPRange) bool {
			block, fits := addrs.FirstBlock(gap, length)
			if size := addrs.Size(gap); fits && (best == nil || size.Less(bestSize)) {
				best, bestSize = []netip.Prefix{block}, size
			}
			return !fits || gap != netipx.RangeOfPrefix(block)
		})
		return best, err
	})
}
