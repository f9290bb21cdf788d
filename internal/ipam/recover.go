package ipam

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// StartRecovery sets every pool recovering, and lets lost pools come back that way. It is the
// first step after any restore. A model.PartialError names the pools that it could not set.
func (s *Service) StartRecovery(ctx context.Context) error {
	const reason = "A recovery was started by hand."
	if err := s.ledger.SetStoreRecovering(ctx, reason); err != nil {
		return err
	}
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	return s.setRecovering(ctx, c.Names(), reason)
}

// FinishRecovery opens every recovering pool under a later epoch, and names them.
func (s *Service) FinishRecovery(ctx context.Context) (opened []string, err error) {
	c, reports, err := s.recoveringPools(ctx)
	passedOver := model.PartialError{}
	if err := passedOver.Merge(err); err != nil {
		return nil, err
	}
	for _, r := range reports {
		opened = append(opened, r.Name)
	}
	if err := passedOver.Merge(s.setRecovering(ctx, opened, "")); err != nil {
		return nil, err
	}
	if c.Recovery() != nil {
		if err := s.ledger.SetStoreRecovering(ctx, ""); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(opened, func(pool string) bool { return passedOver[pool] != nil }), passedOver.OrNil()
}

func (s *Service) setRecovering(ctx context.Context, pools []string, reason string) error {
	errs := make([]error, len(pools))
	var group errgroup.Group
	group.SetLimit(16)
	for i, pool := range pools {
		group.Go(func() error {
			errs[i] = s.ledger.SetRecovering(ctx, pool, reason)
			return nil
		})
	}
	_ = group.Wait() // each pool has its own error
	passedOver := model.PartialError{}
	for i, pool := range pools {
		if err := passedOver.Absorb(pool, errs[i]); err != nil && !errors.Is(err, model.ErrPoolNotFound) {
			return err
		}
	}
	return passedOver.OrNil()
}

func (s *Service) recoveringPools(ctx context.Context) (*ledger.Catalog, []model.Report, error) {
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return nil, nil, err
	}
	reports, err := s.reportsOf(ctx, c, model.PoolFilter{})
	return c, slices.DeleteFunc(reports, func(r model.Report) bool { return r.Recovery == nil }), err
}

// Recovery returns the recovering pools, and which of their owners have come back.
func (s *Service) Recovery(ctx context.Context) (model.RecoveryStatus, error) {
	c, reports, err := s.recoveringPools(ctx)
	passedOver := model.PartialError{}
	if err := passedOver.Merge(err); err != nil {
		return model.RecoveryStatus{}, err
	}
	status := model.RecoveryStatus{Store: c.Recovery(), Pools: []model.RecoveringPool{}}
	began, isBack := map[string]int64{}, map[string]map[string]bool{}
	for _, r := range reports {
		began[r.Name], isBack[r.Name] = r.Recovery.Since.Unix(), map[string]bool{}
	}
	_, err = s.ledger.Claims(ctx, slices.Collect(maps.Keys(began)), "", "", func(c *model.Claim) bool {
		if owners := isBack[c.ID.Pool()]; !c.IsRetained() {
			owners[c.Owner] = owners[c.Owner] || c.ConfirmedIn == began[c.ID.Pool()]
		}
		return false
	})
	for _, r := range reports {
		pool := model.RecoveringPool{Pool: r.Name, Recovery: *r.Recovery, Back: []string{}, Silent: []string{}}
		for _, owner := range slices.SortedFunc(maps.Keys(isBack[r.Name]), model.CompareNatural) {
			if isBack[r.Name][owner] {
				pool.Back = append(pool.Back, owner)
			} else {
				pool.Silent = append(pool.Silent, owner)
			}
		}
		status.Pools = append(status.Pools, pool)
	}
	return status, cmp.Or(passedOver.Merge(err), passedOver.OrNil())
}

// Witnesses says which witnesses work for this process.
func (s *Service) Witnesses(ctx context.Context) []model.WitnessStatus {
	return s.ledger.Witnesses(ctx)
}
