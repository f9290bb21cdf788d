package ipam

import (
	"context"
	"errors"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Free releases records by hand. For the command's own claims that is their holder's release,
// which may retain them. Each goes only if it is untouched since it was listed, so a renewal
// that races with it either wins or finds the claim gone. progress, if set, is called once for
// each claim. The outcomes are in the order of the claims.
func (s *Service) Free(ctx context.Context, judged []model.Claim, progress func()) []model.Outcome {
	return s.free(ctx, judged, progress, ending{action: model.EventReleased})
}

// Collect is Free for claims whose lease has run out. It leaves a recovering pool alone.
func (s *Service) Collect(ctx context.Context, expired []model.Claim, progress func()) []model.Outcome {
	return s.free(ctx, expired, progress, ending{action: model.EventCollected})
}

// PruneDeleted removes the history of deleted pools that is past its time, and names those pools.
func (s *Service) PruneDeleted(ctx context.Context) ([]string, error) {
	return s.ledger.PruneDeleted(ctx)
}

// ending is why claims are freed.
type ending struct {
	action model.EventType
	// isUnused says that nobody was ever told of the addresses.
	isUnused bool
}

func (s *Service) free(ctx context.Context, judged []model.Claim, progress func(), why ending) []model.Outcome {
	return forEachClaim(ctx, judged, progress, func(ctx context.Context, c *model.Claim) error {
		if c.Group != "" {
			return model.Invalid("", "The %s goes only with its group, or by being taken out of the group's nodes.", c.Describe())
		}
		_, err := s.ledger.Update(ctx, ledger.Change{ID: c.ID, Owner: c.Owner, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
			return why.apply(tx, stored, c)
		}})
		return err
	})
}

func (why ending) apply(tx *ledger.Tx, stored, judged *model.Claim) error {
	if why.action != model.EventReleased {
		if err := checkNotRecovering(tx); err != nil {
			return err
		}
	}
	isByHolder := why.action == model.EventReleased && (judged.MadeBy == model.MadeByCommand || judged.IsRetained())
	switch {
	case stored == nil && judged.Kind == model.KindPrefix:
		return nil
	case stored == nil:
		return tx.FreeUnrecorded(judged, model.RestAfterSeizure)
	case stored.IsRetained() && !judged.IsRetained():
		return nil // by its holder meanwhile, or by an earlier attempt
	case !stored.UntouchedSince(judged):
		return model.Errorf(model.ErrTouched, "The %s was renewed or changed after it was listed, so it stays.", stored.Describe())
	case why.isUnused:
		return remove(tx, stored, nil, why.action, model.Rest{})
	case isByHolder && stored.IsRetained():
		return remove(tx, stored, nil, why.action, model.RestAfter(stored.Kind))
	case isByHolder:
		return retire(tx, stored, nil)
	}
	return remove(tx, stored, nil, why.action, model.RestAfterSeizure)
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
		// Even a recovering one: a prefix from the past must be able to make way for a live claim.
		if err := s.deletePool(ctx, name, c.Pool(name).UID, (*ledger.PoolTx).Remove); err != nil {
			return err
		}
	}
	return nil
}
