package ipam

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/occupancy"
)

// Usage counts addresses exactly. Total is the sum of the other three.
type Usage struct{ Total, Used, Cooling, Free addrs.Count }

// Report is a pool with its counts at one moment.
type Report struct {
	*Pool
	// Usage covers both families, and ByFamily each, in the order of addrs.Families.
	Usage
	ByFamily [2]Usage
	Claims   int
	// CoolingRanges are the addresses that wait out the pool's reuse delay.
	CoolingRanges addrs.Set
}

func (v *view) cooling(within addrs.Set) ([]occupancy.Run, error) {
	return v.taken.FreedAfter(within, v.restedSince(v.reuseDelay()))
}

func (v *view) coolingSet(within addrs.Set) (addrs.Set, error) {
	runs, err := v.cooling(within)
	ranges := make(addrs.Set, len(runs))
	for i, run := range runs {
		ranges[i] = run.Range
	}
	return addrs.NewSet(ranges...), err
}

func (v *view) usage(within addrs.Set) (u Usage, err error) {
	cooling, err := v.coolingSet(within)
	if err != nil {
		return Usage{}, err
	}
	u.Total, u.Cooling = within.Size(), cooling.Size()
	u.Used, err = v.taken.CountHeld(within)
	u.Free = u.Total.Sub(u.Used).Sub(u.Cooling)
	return u, err
}

func (v *view) report() (r Report, err error) {
	r = Report{Pool: v.pool, Claims: v.head.Claims}
	for i, family := range addrs.Families {
		u, err := v.usage(v.pool.Counted().Of(family))
		if err != nil {
			return Report{}, err
		}
		r.ByFamily[i] = u
		r.Usage = Usage{r.Total.Add(u.Total), r.Used.Add(u.Used), r.Cooling.Add(u.Cooling), r.Free.Add(u.Free)}
	}
	r.CoolingRanges, err = v.coolingSet(v.pool.Counted())
	return r, err
}

// Pool returns a pool's definition.
func (s *Service) Pool(ctx context.Context, name string) (pool *Pool, err error) {
	if err := CheckPoolName("name", name); err != nil {
		return nil, err
	}
	err = s.ledger(name).inspect(ctx, nil, func(v *view) error {
		pool = v.pool
		return v.checkUsable()
	})
	return pool, s.suggestPools(ctx, err)
}

// Report returns a pool with its counts.
func (s *Service) Report(ctx context.Context, name string) (Report, error) {
	if err := CheckPoolName("name", name); err != nil {
		return Report{}, err
	}
	report, err := s.reportOn(ctx, name)
	return report, s.suggestPools(ctx, err)
}

func (s *Service) reportOn(ctx context.Context, name string) (report Report, err error) {
	err = s.ledger(name).inspect(ctx, nil, func(v *view) (err error) {
		if err = v.checkUsable(); err == nil {
			report, err = v.report()
		}
		return err
	})
	return report, err
}

// PoolFilter selects pools by what they declare. Its zero fields select all.
type PoolFilter struct {
	Namespace string
	Role      Kind
	Labels    Labels
}

// Reports returns the selected pools with their counts, in the order in which claims try them.
func (s *Service) Reports(ctx context.Context, f PoolFilter) ([]Report, error) {
	c, err := s.wholeCatalog(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	namespace, labels := normalized(f.Namespace), f.Labels.normalized()
	for _, p := range c.pools {
		if (namespace == "" || p.Namespace == namespace) && (f.Role == "" || slices.Contains(p.Roles, f.Role)) && p.Labels.Has(labels) {
			names = append(names, p.Name)
		}
	}
	states, _, err := s.heads(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	var reports []Report
	for _, name := range names {
		st := states[name]
		if st == nil {
			continue
		}
		// Most pools are counted from their head alone. One that needs pages is read again by itself.
		report, err := s.ledger(name).glance(st, c.byName[name].pool).report()
		if errors.Is(err, errNeedsPages) {
			report, err = s.reportOn(ctx, name)
		}
		if errors.Is(err, ErrPoolNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	return reports, nil
}

// Shares returns the largest owners of each pool that has at most maxClaims claims. Finding
// them takes a scan, which the bound keeps short.
func (s *Service) Shares(ctx context.Context, reports []Report, maxClaims int) (map[string][]Share, error) {
	var names []string
	for _, r := range reports {
		if r.Claims > 0 && r.Claims <= maxClaims {
			names = append(names, r.Name)
		}
	}
	claims, err := s.claimsOfPools(ctx, names, func(*Claim) bool { return true })
	byPool := map[string][]Claim{}
	for _, c := range claims {
		byPool[c.ID.pool] = append(byPool[c.ID.pool], c)
	}
	shares := make(map[string][]Share, len(byPool))
	for pool, claims := range byPool {
		shares[pool] = LargestOwners(claims)
	}
	return shares, err
}
