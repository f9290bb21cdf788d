package ipam

import (
	"cmp"
	"context"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Capacity counts the addresses from which a request for one address would be served. It
// fails as a claim would if no pool can serve it, but not because they are full.
func (s *Service) Capacity(ctx context.Context, r model.Request) (capacity model.Capacity, err error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return capacity, err
	}
	var chosen model.Choice
	if r.Pool == "" {
		chosen, err = c.Choose(&r, s.Store())
	} else if pool := c.Pool(r.Pool); pool != nil {
		chosen = model.Choice{Pools: []*model.Pool{pool}, Families: r.FamiliesIn(pool)}
	} else {
		err = s.suggestPools(ctx, model.PoolNotFound(r.Pool, s.Store()))
	}
	if err != nil {
		return capacity, err
	}
	var (
		names   []string
		refusal error
	)
	for _, pool := range chosen.Pools {
		names = append(names, pool.Name)
	}
	err = s.ledger.ViewEach(ctx, c, names, func(v *ledger.View) error {
		if err := cmp.Or(v.Pool().Admit(&r, chosen.Families), checkNotRecovering(v.Rehearse())); err != nil {
			refusal = err
			return nil
		}
		usage, _, err := v.Usage(v.Pool().Allowed(&r.Spec, chosen.Families[0]))
		if err == nil {
			capacity.Pools, capacity.Usage = append(capacity.Pools, v.Pool().Name), capacity.Add(usage)
		}
		return err
	})
	if model.IsFatal(err) || len(capacity.Pools) == 0 {
		return model.Capacity{}, cmp.Or(err, refusal)
	}
	return capacity, nil
}
