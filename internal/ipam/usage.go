package ipam

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Pool returns a pool's definition.
func (s *Service) Pool(ctx context.Context, name string) (pool *model.Pool, err error) {
	if err := model.CheckPoolName("name", name); err != nil {
		return nil, err
	}
	err = s.ledger.View(ctx, name, func(v *ledger.View) error {
		pool = v.Pool()
		return v.CheckUsable()
	})
	return pool, s.suggestPools(ctx, err)
}

// Report returns a pool with its counts.
func (s *Service) Report(ctx context.Context, name string) (model.Report, error) {
	if err := model.CheckPoolName("name", name); err != nil {
		return model.Report{}, err
	}
	var report model.Report
	err := s.ledger.View(ctx, name, func(v *ledger.View) (err error) {
		if err = v.CheckUsable(); err == nil {
			report, err = v.Report()
		}
		return err
	})
	return report, s.suggestPools(ctx, err)
}

// Reports returns the selected pools with their counts, in the order in which claims try them.
// A model.PartialError names the pools that are left out.
func (s *Service) Reports(ctx context.Context, f model.PoolFilter) ([]model.Report, error) {
	c, err := s.ledger.Catalog(ctx)
	if err == nil {
		err = c.CheckListed()
	}
	if err != nil {
		return nil, err
	}
	return s.reportsOf(ctx, c, f)
}

func (s *Service) reportsOf(ctx context.Context, c *ledger.Catalog, f model.PoolFilter) (reports []model.Report, err error) {
	var names []string
	namespace, labels := model.Normalize(f.Namespace), f.Labels.Normalized()
	for _, p := range c.Pools() {
		if (namespace == "" || p.Namespace == namespace) && (f.Role == "" || slices.Contains(p.Roles, f.Role)) && p.Labels.Has(labels) {
			names = append(names, p.Name)
		}
	}
	passedOver := c.Unreadable()
	err = s.ledger.ViewEach(ctx, c, names, func(v *ledger.View) error {
		report, err := v.Report()
		if err == nil {
			reports = append(reports, report)
		}
		return err
	})
	return reports, cmp.Or(passedOver.Merge(err), passedOver.OrNil())
}

// Resting returns the ranges of a pool that were freed and still rest or cool, in address order.
func (s *Service) Resting(ctx context.Context, pool string) (ranges []model.RestingRange, err error) {
	err = s.ledger.View(ctx, pool, func(v *ledger.View) (err error) {
		v, err = v.Settled()
		if err = cmp.Or(err, v.CheckUsable()); err != nil {
			return err
		}
		ranges, err = v.Resting(v.Pool().Offered())
		return err
	})
	return ranges, err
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
	claims, err := s.ledger.Claims(ctx, names, "", "", func(c *model.Claim) bool { return !c.HasLapsed(s.Now()) })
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
