package report

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Owner sums up what one owner holds.
type Owner struct {
	Name            string
	Claims, Expired int
	Addresses       addrs.Count
	Pools           []string
}

// Owners sums up claims that come pool by pool. Those with the most claims are first.
func Owners(claims iter.Seq[*model.Claim], now time.Time) []*Owner {
	byName := map[string]*Owner{}
	for c := range claims {
		o := byName[c.Owner]
		if o == nil {
			o = &Owner{Name: c.Owner}
			byName[c.Owner] = o
		}
		o.Claims, o.Addresses = o.Claims+1, o.Addresses.Add(c.Size())
		if c.Status(now) == model.StatusExpired {
			o.Expired++
		}
		if len(o.Pools) == 0 || o.Pools[len(o.Pools)-1] != c.ID.Pool() {
			o.Pools = append(o.Pools, c.ID.Pool())
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *Owner) int { return cmp.Or(b.Claims-a.Claims, cmp.Compare(a.Name, b.Name)) })
}

// QuotaLimit is one limit of a quota, with its use.
type QuotaLimit struct {
	Owners model.Pattern
	// Scope is "total", or "each", for which Used is the share of Largest.
	Scope       string
	Largest     string
	Used, Limit addrs.Count
}

// Usage counts the limit as if it were a pool.
func (q QuotaLimit) Usage() model.Usage {
	u := model.Usage{Total: q.Limit, Used: q.Used}
	if q.Used.Less(q.Limit) {
		u.Free = q.Limit.Sub(q.Used)
	}
	return u
}

// QuotaLimits lists a pool's limits. Those for each owner need the pool's shares, the largest first.
func QuotaLimits(pool *model.Report, shares []model.Share) (limits []QuotaLimit) {
	// Of two limits for the same owners, only the lower one binds.
	add := func(limit QuotaLimit) {
		if i := slices.IndexFunc(limits, func(l QuotaLimit) bool { return l.Owners == limit.Owners && l.Scope == limit.Scope }); i < 0 {
			limits = append(limits, limit)
		} else if limit.Limit.Less(limits[i].Limit) {
			limits[i] = limit
		}
	}
	for _, q := range pool.QuotaUses {
		if q.Total != nil {
			add(QuotaLimit{Owners: q.Owners, Scope: "total", Used: q.Used, Limit: *q.Total})
		}
		if q.Each != nil && (len(shares) > 0 || pool.Claims == 0) {
			limit := QuotaLimit{Owners: q.Owners, Scope: "each", Limit: *q.Each}
			if i := slices.IndexFunc(shares, func(s model.Share) bool { return q.Owners.Matches(s.Owner) }); i >= 0 {
				limit.Largest, limit.Used = shares[i].Owner, shares[i].Addresses
			}
			add(limit)
		}
	}
	return limits
}
