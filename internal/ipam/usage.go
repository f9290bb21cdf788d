package ipam

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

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

func (v *view) usage(within addrs.Set) (u model.Usage, err error) {
	cooling, err := v.coolingSet(within)
	if err != nil {
		return model.Usage{}, err
	}
	u.Total, u.Cooling = within.Size(), cooling.Size()
	u.Used, err = v.taken.CountHeld(within)
	u.Free = u.Total.Sub(u.Used).Sub(u.Cooling)
	return u, err
}

func (v *view) report() (r model.Report, err error) {
	r = model.Report{Pool: v.pool, Claims: v.head.Claims}
	for i, family := range addrs.Families {
		u, err := v.usage(v.pool.Counted().Of(family))
		if err != nil {
			return model.Report{}, err
		}
		r.ByFamily[i] = u
		r.Usage = model.Usage{Total: r.Total.Add(u.Total), Used: r.Used.Add(u.Used), Cooling: r.Cooling.Add(u.Cooling), Free: r.Free.Add(u.Free)}
	}
	r.CoolingRanges, err = v.coolingSet(v.pool.Counted())
	return r, err
}

// Pool returns a pool's definition.
func (s *Service) Pool(ctx context.Context, name string) (pool *model.Pool, err error) {
	if err := model.CheckPoolName("name", name); err != nil {
		return nil, err
	}
	err = s.ledger(name).inspect(ctx, nil, func(v *view) error {
		pool = v.pool
		return v.checkUsable()
	})
	return pool, s.suggestPools(ctx, err)
}

// Report returns a pool with its counts.
func (s *Service) Report(ctx context.Context, name string) (model.Report, error) {
	if err := model.CheckPoolName("name", name); err != nil {
		return model.Report{}, err
	}
	report, err := s.reportOn(ctx, name)
	return report, s.suggestPools(ctx, err)
}

func (s *Service) reportOn(ctx context.Context, name string) (report model.Report, err error) {
	err = s.ledger(name).inspect(ctx, nil, func(v *view) (err error) {
		if err = v.checkUsable(); err == nil {
			report, err = v.report()
		}
		return err
	})
	return report, err
}

// Reports returns the selected pools with their counts, in the order in which claims try them.
func (s *Service) Reports(ctx context.Context, f model.PoolFilter) ([]model.Report, error) {
	c, err := s.wholeCatalog(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	namespace, labels := model.Normalize(f.Namespace), f.Labels.Normalized()
	for _, p := range c.Pools() {
		if (namespace == "" || p.Namespace == namespace) && (f.Role == "" || slices.Contains(p.Roles, f.Role)) && p.Labels.Has(labels) {
			names = append(names, p.Name)
		}
	}
	states, _, err := s.heads(ctx, names, nil)
	if err != nil {
		return nil, err
	}
	var reports []model.Report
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
		if errors.Is(err, model.ErrPoolNotFound) {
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
func (s *Service) Shares(ctx context.Context, reports []model.Report, maxClaims int) (map[string][]model.Share, error) {
	var names []string
	for _, r := range reports {
		if r.Claims > 0 && r.Claims <= maxClaims {
			names = append(names, r.Name)
		}
	}
	claims, err := s.claimsOfPools(ctx, names, func(*model.Claim) bool { return true })
	byPool := map[string][]model.Claim{}
	for _, c := range claims {
		byPool[c.ID.Pool()] = append(byPool[c.ID.Pool()], c)
	}
	shares := make(map[string][]model.Share, len(byPool))
	for pool, claims := range byPool {
		shares[pool] = model.LargestOwners(claims)
	}
	return shares, err
}
