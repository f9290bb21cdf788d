package ipam

import (
	"net/netip"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

// freeSingles visits, in address order, the stretches of within that a pick for the kind may take.
func (v *view) freeSingles(kind model.Kind, within addrs.Set, visit func(netipx.IPRange) bool) error {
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

// pickSingles picks n addresses in rising order from where the last pick ended, and wraps.
// So a freed address is the last to be reused, after stale ARP entries have gone.
func (d *draft) pickSingles(spec *model.Spec, family addrs.Family, n int) ([]netip.Prefix, error) {
	allowed := d.pool.Allowed(spec, family)
	passes := []addrs.Set{allowed}
	if cursor := d.head.Cursors[family.Index()]; cursor.IsValid() && cursor.Next().IsValid() {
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
		err := d.freeSingles(spec.Kind, within, func(free netipx.IPRange) bool {
			if !spec.Contiguous || !addrs.Size(free).Less(addrs.CountOf(uint64(n))) {
				picked = appendHosts(picked, free, n)
			}
			return len(picked) < n
		})
		if err != nil {
			return nil, err
		}
		if len(picked) == n {
			d.head.Cursors[family.Index()] = picked[n-1].Addr()
			return picked, nil
		}
	}
	return nil, d.shortage(spec, family, need{singles: n})
}

// appendHosts takes addresses from the start of r until there are limit in all.
func appendHosts(hosts []netip.Prefix, r netipx.IPRange, limit int) []netip.Prefix {
	for a := r.From(); len(hosts) < limit && r.Contains(a); a = a.Next() {
		hosts = append(hosts, addrs.Host(a))
	}
	return hosts
}

// pickNext picks the n addresses that follow a contiguous set.
func (d *draft) pickNext(claim *model.Claim, n int) ([]netip.Prefix, error) {
	last := claim.Blocks[len(claim.Blocks)-1].Addr()
	family := addrs.FamilyOf(last)
	wanted := netipx.IPRangeFrom(last.Next(), addrs.Advance(last, addrs.CountOf(uint64(n))))
	isFree := false
	if wanted.IsValid() {
		err := d.freeSingles(claim.Kind, d.pool.Allowed(&claim.Spec, family).Clip(wanted), func(free netipx.IPRange) bool {
			isFree = free == wanted
			return false
		})
		if err != nil {
			return nil, err
		}
	}
	if !isFree {
		return nil, model.Errorf(model.ErrNoIPs, "The contiguous set cannot grow in place: the %d addresses after %s are not all free in pool %q. It was left as it is.\n"+
			"Set contiguous = false, add a second set, or take a whole new one with -replace.", n, last, d.pool.Name).At("size")
	}
	return appendHosts(nil, wanted, n), nil
}

// pickPrefix picks an aligned prefix from the smallest gap that fits, the lowest first.
// A prefix that was freed a moment ago may still be routed, so it comes last.
func (v *view) pickPrefix(spec *model.Spec, family addrs.Family, length int) (netip.Prefix, error) {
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
	return netip.Prefix{}, v.shortage(spec, family, need{prefixLength: length})
}

// grow picks and holds what a claim lacks to have count blocks of the given families.
func (d *draft) grow(claim *model.Claim, r *model.Request, families []addrs.Family, count int) (err error) {
	for err == nil && len(claim.Blocks) < count {
		var picked []netip.Prefix
		switch have := len(claim.Blocks); {
		case claim.Kind == model.KindPrefix:
			picked = make([]netip.Prefix, 1)
			picked[0], err = d.pickPrefix(&claim.Spec, families[0], r.PrefixLength)
		case claim.Kind != model.KindVIPSet:
			picked, err = d.pickSingles(&claim.Spec, families[have], 1)
		case claim.Contiguous && have > 0:
			picked, err = d.pickNext(claim, count-have)
		default:
			picked, err = d.pickSingles(&claim.Spec, families[0], count-have)
		}
		if err == nil {
			claim.Blocks = append(claim.Blocks, picked...)
			err = d.hold(claim, picked)
		}
	}
	return err
}
