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
	Cooling
	Free
	NotOffered
)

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

// NewPoolMap places a pool's claims.
func NewPoolMap(pool *model.Report, claims []model.Claim, now time.Time) *PoolMap {
	m := &PoolMap{Pool: pool, Owners: model.LargestOwners(claims)}
	ranks := map[string]Category{}
	for i, share := range m.Owners {
		ranks[share.Owner] = min(Category(i), OtherOwners)
	}
	for i := range claims {
		category := ranks[claims[i].Owner]
		if claims[i].Status(now) == model.StatusExpired {
			category = Expired
		}
		for _, block := range claims[i].Blocks {
			m.taken = append(m.taken, segment{netipx.RangeOfPrefix(block), category})
		}
	}
	// The report is a moment older than the claims, so what it calls cooling may be held by now.
	for _, r := range pool.CoolingRanges.Minus(setOf(m.taken)) {
		m.taken = append(m.taken, segment{r, Cooling})
	}
	slices.SortFunc(m.taken, func(x, y segment) int { return x.From().Compare(y.From()) })
	m.free = pool.Counted().Minus(setOf(m.taken))
	return m
}

// Meaning names a category in a legend.
func (m *PoolMap) Meaning(c Category) string {
	if c < OtherOwners {
		return m.Owners[c].Owner
	}
	return [...]string{OtherOwners: "other owners", Expired: "expired", Cooling: "cooling", Free: "free", NotOffered: "not offered"}[c]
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

// MapRanges is the JSON shape of a map: its exact ranges.
type MapRanges struct {
	Pool    string        `json:"pool"`
	Free    []string      `json:"free"`
	Held    []string      `json:"held"`
	Expired []string      `json:"expired"`
	Cooling []string      `json:"cooling"`
	Owners  []model.Share `json:"owners"`
}

// Ranges returns the map's JSON shape.
func (m *PoolMap) Ranges() MapRanges {
	of := func(category Category) []string {
		return rangeTexts(setOf(m.where(func(s segment) bool { return max(s.category, OtherOwners) == category })))
	}
	return MapRanges{Pool: m.Pool.Name, Free: rangeTexts(m.free), Held: of(OtherOwners), Expired: of(Expired), Cooling: of(Cooling), Owners: OrEmpty(m.Owners)}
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
