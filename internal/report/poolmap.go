package report

import (
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Category is what a part of a pool's map is drawn as. Those below OtherOwners are the
// largest owners, by rank.
type Category int

// The categories, in the order of a legend.
const (
	OtherOwners Category = iota + 8
	Expired
	Retained
	Cooling
	Resting
	Free
	NotOffered
)

// IsOwner reports whether the category is one of the largest owners.
func (c Category) IsOwner() bool { return c < OtherOwners }

// PoolMap is a pool cut into segments, each of one category.
type PoolMap struct {
	Pool   *model.Report
	Owners []model.Share
	// taken is sorted and disjoint, and leaves out what is free.
	taken []segment
	free  addrs.Set
}

type segment struct {
	netipx.IPRange
	category Category
}

// NewPoolMap places a pool's claims, and the addresses that rest.
func NewPoolMap(pool *model.Report, claims []model.Claim, resting []model.RestingRange, now time.Time) *PoolMap {
	m := &PoolMap{Pool: pool, Owners: model.LargestOwners(claims), taken: make([]segment, 0, len(claims))}
	ranks := map[string]Category{}
	for i, share := range m.Owners {
		ranks[share.Owner] = min(Category(i), OtherOwners)
	}
	for i := range claims {
		category := ranks[claims[i].Owner]
		if status := claims[i].Status(now); status == model.StatusExpired {
			category = Expired
		} else if status == model.StatusRetained {
			category = Retained
		}
		for _, block := range claims[i].Blocks {
			m.taken = append(m.taken, segment{netipx.RangeOfPrefix(block), category})
		}
	}
	m.taken = joined(m.taken)
	m.free = pool.Counted().Minus(setOf(m.taken))
	restingRanges := make([]netipx.IPRange, len(resting))
	for i, r := range resting {
		restingRanges[i] = r.Range
	}
	m.markFree(pool.CoolingRanges, Cooling)
	m.markFree(addrs.NewSet(restingRanges...), Resting)
	m.taken = joined(m.taken)
	return m
}

// markFree takes only what is free, since the claims were read at another moment than the set.
func (m *PoolMap) markFree(set addrs.Set, category Category) {
	for _, r := range m.free.Intersect(set) {
		m.taken = append(m.taken, segment{r, category})
	}
	m.free = m.free.Minus(set)
}

// joined sorts the segments, and makes one of neighbours that are alike.
func joined(segments []segment) []segment {
	slices.SortFunc(segments, func(x, y segment) int { return x.From().Compare(y.From()) })
	kept := segments[:0]
	for _, s := range segments {
		if n := len(kept) - 1; n >= 0 && kept[n].category == s.category && kept[n].To().Next() == s.From() {
			kept[n].IPRange = netipx.IPRangeFrom(kept[n].From(), s.To())
		} else {
			kept = append(kept, s)
		}
	}
	return kept
}

// Meaning names a category in a legend.
func (m *PoolMap) Meaning(c Category) string {
	if c.IsOwner() {
		return m.Owners[c].Owner
	}
	return [...]string{
		OtherOwners: "other owners", Expired: "expired", Retained: "retained", Cooling: "cooling", Resting: "free, resting", Free: "free", NotOffered: "not offered",
	}[c]
}

// Families returns the part of the map in each family that the pool has.
func (m *PoolMap) Families() (parts []FamilyMap) {
	for _, family := range addrs.Families {
		taken := m.where(func(s segment) bool { return addrs.FamilyOf(s.From()) == family })
		if free := m.free.Of(family); len(free)+len(taken) > 0 {
			parts = append(parts, FamilyMap{Family: family, free: free, taken: taken})
		}
	}
	return parts
}

// MapRanges is the JSON shape of a map: its exact ranges. Free includes Resting, and Held includes Retained.
type MapRanges struct {
	Pool     string        `json:"pool"`
	Free     []string      `json:"free"`
	Held     []string      `json:"held"`
	Expired  []string      `json:"expired"`
	Cooling  []string      `json:"cooling"`
	Resting  []string      `json:"resting"`
	Retained []string      `json:"retained"`
	Owners   []model.Share `json:"owners"`
}

// Ranges returns the map's JSON shape.
func (m *PoolMap) Ranges() MapRanges {
	of := func(categories ...Category) addrs.Set {
		return setOf(m.where(func(s segment) bool { return slices.Contains(categories, max(s.category, OtherOwners)) }))
	}
	return MapRanges{
		Pool: m.Pool.Name, Free: rangeTexts(addrs.NewSet(slices.Concat(m.free, of(Resting))...)), Held: rangeTexts(of(OtherOwners, Retained)),
		Expired: rangeTexts(of(Expired)), Cooling: rangeTexts(of(Cooling)), Resting: rangeTexts(of(Resting)), Retained: rangeTexts(of(Retained)),
		Owners: OrEmpty(m.Owners),
	}
}

func (m *PoolMap) where(keep func(segment) bool) []segment {
	return slices.DeleteFunc(slices.Clone(m.taken), func(s segment) bool { return !keep(s) })
}

func setOf(segments []segment) addrs.Set {
	ranges := make([]netipx.IPRange, len(segments))
	for i, s := range segments {
		ranges[i] = s.IPRange
	}
	return addrs.NewSet(ranges...)
}

func rangeTexts(set addrs.Set) []string {
	texts := make([]string, len(set))
	for i, r := range set {
		texts[i] = addrs.FormatRange(r)
	}
	return texts
}
