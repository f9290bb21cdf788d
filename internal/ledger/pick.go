package ledger

import (
	"net/netip"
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

// freeSingles visits, in address order, the stretches of within that a pick for the kind may take.
func (v *View) freeSingles(kind model.Kind, within addrs.Set, visit func(netipx.IPRange) bool) error {
	search := occupancy.GapSearch{Within: within, CoolingAfter: v.restedSince(v.reuseDelay()), Singles: v.pool.Singles()}
	if kind == model.KindNode {
		return v.taken.Gaps(search, visit)
	}
	// kube-vip never serves an address that ends in .0 or .255.
	return v.taken.Gaps(search, func(gap netipx.IPRange) bool {
		for part := range addrs.WithoutOctetEdges(gap) {
			if !visit(part) {
				return false
			}
		}
		return true
	})
}

// PickAddresses picks n addresses in rising order from where the last pick ended, and wraps.
// So a freed address is the last to be reused, after stale ARP entries have gone. It
// returns none if there are too few.
func (tx *Tx) PickAddresses(spec *model.Spec, family addrs.Family, n int) ([]netip.Prefix, error) {
	allowed := tx.pool.Allowed(spec, family)
	passes := []addrs.Set{allowed}
	if cursor := tx.head.Cursors[family.Index()]; cursor.IsValid() && cursor.Next().IsValid() {
		space := family.Space()
		ahead := allowed.Clip(netipx.IPRangeFrom(cursor.Next(), space.To()))
		if spec.Contiguous {
			// A stretch may begin behind the cursor and end after it.
			passes = []addrs.Set{ahead, allowed}
		} else {
			passes = []addrs.Set{ahead, allowed.Clip(netipx.IPRangeFrom(space.From(), cursor))}
		}
	}
	var picked []netip.Prefix
	for _, within := range passes {
		err := tx.freeSingles(spec.Kind, within, func(free netipx.IPRange) bool {
			if !spec.Contiguous || !addrs.Size(free).Less(addrs.CountOf(uint64(n))) {
				picked = appendHosts(picked, free, n)
			}
			return len(picked) < n
		})
		if err != nil {
			return nil, err
		}
		if len(picked) == n {
			tx.head.Cursors[family.Index()] = picked[n-1].Addr()
			return picked, nil
		}
	}
	return nil, nil
}

// PickNext picks the n addresses that follow a contiguous set, or none.
func (tx *Tx) PickNext(claim *model.Claim, n int) ([]netip.Prefix, error) {
	last := claim.Blocks[len(claim.Blocks)-1].Addr()
	family := addrs.FamilyOf(last)
	wanted := netipx.IPRangeFrom(last.Next(), addrs.Advance(last, addrs.CountOf(uint64(n))))
	isFree := false
	if wanted.IsValid() {
		err := tx.freeSingles(claim.Kind, tx.pool.Allowed(&claim.Spec, family).Clip(wanted), func(free netipx.IPRange) bool {
			isFree = free == wanted
			return false
		})
		if err != nil {
			return nil, err
		}
	}
	if !isFree {
		return nil, nil
	}
	return appendHosts(nil, wanted, n), nil
}

// PickPrefix picks an aligned prefix from the smallest gap that fits, the lowest first.
// A prefix that was freed a moment ago may still be routed, so it comes last. It
// returns the zero Prefix if none fits.
func (v *View) PickPrefix(spec *model.Spec, family addrs.Family, length int) (netip.Prefix, error) {
	if length > family.Bits() {
		return netip.Prefix{}, model.Invalid("prefix_length", "An %s prefix cannot be %d bits long.", family.Title(), length)
	}
	search := occupancy.GapSearch{Within: v.pool.Allowed(spec, family), HostBits: family.Bits() - length}
	for _, rest := range []time.Duration{max(v.reuseDelay(), prefixRest), v.reuseDelay()} {
		var (
			best     netip.Prefix
			bestSize addrs.Count
		)
		search.CoolingAfter = v.restedSince(rest)
		err := v.taken.Gaps(search, func(gap netipx.IPRange) bool {
			block, fits := addrs.FirstBlock(gap, length)
			if size := addrs.Size(gap); fits && (!best.IsValid() || size.Less(bestSize)) {
				best, bestSize = block, size
			}
			return !fits || gap != netipx.RangeOfPrefix(block)
		})
		if err != nil || best.IsValid() {
			return best, err
		}
	}
	return netip.Prefix{}, nil
}
