package ipam

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Release frees a claim for its holder. It succeeds if the claim is gone or has been
// handed over, and never touches another claim.
func (s *Service) Release(ctx context.Context, held model.Held) error {
	if err := held.Check(); err != nil {
		return err
	}
	return s.release(ctx, held, func(stored *model.Claim) (bool, error) { return stored.Owner == held.Owner, nil })
}

// release frees a claim if mayFree agrees, on the claim as the same transaction sees it.
func (s *Service) release(ctx context.Context, held model.Held, mayFree func(stored *model.Claim) (bool, error)) error {
	return s.ledger.Update(ctx, ledger.Change{ID: held.ID, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		switch {
		case stored == nil && held.Kind == model.KindPrefix:
			return nil // only its record could say that it has no child
		case stored == nil:
			return tx.FreeUnrecorded(held.Claim())
		}
		if ok, err := mayFree(stored); !ok {
			return err
		}
		if len(stored.Children) > 0 {
			return model.Errorf(model.ErrHasChild, "Prefix %s (%s) still has the child pool %s.\nDestroy that pool first.",
				stored.Blocks[0], stored.ID, model.JoinFew(stored.Children, ", "))
		}
		tx.Delete(stored)
		return tx.Free(held.ID, slices.Concat(stored.Blocks, held.Blocks))
	}})
}

// Free frees each claim only if it is untouched since it was listed, so a renewal that
// races with it either wins or finds the claim gone. progress, if set, is called once for
// each claim. The outcomes are in the order of the claims.
func (s *Service) Free(ctx context.Context, judged []model.Claim, progress func()) []model.Outcome {
	return forEachClaim(ctx, judged, progress, func(ctx context.Context, c *model.Claim) error {
		return s.release(ctx, c.Held(), func(stored *model.Claim) (bool, error) {
			if !stored.UntouchedSince(c) {
				return false, model.Errorf(model.ErrTouched, "The %s was renewed or changed after it was listed, so it stays.", stored.Describe())
			}
			return true, nil
		})
	})
}

// FreeWithChildren is Free that first deletes the empty child pools of the prefixes, from
// the innermost outwards.
func (s *Service) FreeWithChildren(ctx context.Context, judged []model.Claim, progress func()) []model.Outcome {
	outcomes := s.Free(ctx, judged, progress)
	for progressed := true; progressed; {
		progressed = false
		for i := range outcomes {
			o := &outcomes[i]
			if !errors.Is(o.Err, model.ErrHasChild) {
				continue
			}
			if err := s.deleteChildren(ctx, o.Claim.ID); err != nil {
				o.Err = model.Errorf(model.ErrHasChild, "Prefix %s stays, because its child pool does: %v", o.Claim.Blocks[0], err).Because(err)
				continue
			}
			o.Err = s.Free(ctx, []model.Claim{o.Claim}, nil)[0].Err
			progressed = progressed || o.Err == nil
		}
	}
	return outcomes
}

func (s *Service) deleteChildren(ctx context.Context, prefix model.ID) error {
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return err
	}
	for _, name := range c.ChildrenOf(prefix) {
		if err := s.DeletePool(ctx, name, c.Pool(name).UID); err != nil {
			return err
		}
	}
	return nil
}

// forEachClaim runs work on many claims at once and in address order, so that they fill
// transactions and share pages. It gives up on the rest once the store is out of reach.
func forEachClaim(ctx context.Context, claims []model.Claim, progress func(), work func(context.Context, *model.Claim) error) []model.Outcome {
	outcomes := make([]model.Outcome, len(claims))
	order := make([]*model.Outcome, len(claims))
	for i := range claims {
		outcomes[i].Claim, order[i] = claims[i], &outcomes[i]
	}
	slices.SortFunc(order, func(a, b *model.Outcome) int { return model.CompareAddresses(&a.Claim, &b.Claim) })
	var reporting sync.Mutex
	group, outage := errgroup.WithContext(ctx)
	group.SetLimit(3 * ledger.MaxBatch)
	for _, o := range order {
		group.Go(func() error {
			if o.Err = context.Cause(outage); o.Err == nil {
				o.Err = work(ctx, &o.Claim)
			}
			if progress != nil {
				reporting.Lock()
				defer reporting.Unlock()
				progress()
			}
			if errors.Is(o.Err, model.ErrUnavailable) {
				return o.Err
			}
			return nil
		})
	}
	_ = group.Wait() // each outcome has its own error
	return outcomes
}
