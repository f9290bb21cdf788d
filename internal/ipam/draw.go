package ipam

import (
	"cmp"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// draw makes the claim in a transaction.
func (a *allocation) draw(tx *ledger.Tx, id model.ID) (*model.Claim, error) {
	r, families := a.request, a.families
	if err := tx.CheckUsable(); err != nil {
		return nil, err
	}
	if r.Kind == model.KindNodeGroup {
		return a.newGroup(id).applyWhole(tx)
	}
	claim := &model.Claim{ID: id, Spec: r.Spec, Blocks: slices.Clone(r.Wanted()), MadeBy: a.maker, Binding: a.binding, CreatedAt: tx.Clock().Store}
	touch(tx, claim, 0)
	inherited, err := a.inherit(tx, claim)
	if err != nil {
		return nil, err
	}
	if inherited != nil && len(r.Families) == 0 {
		families = model.FamiliesOf(claim.Blocks)
	} else if families == nil {
		families = r.FamiliesIn(tx.Pool())
	}
	if inherited == nil {
		if err := cmp.Or(tx.Pool().Admit(r, families), claim.CheckContiguous()); err != nil {
			return nil, err
		}
	}
	if len(r.Restore) > 0 {
		return claim, restoreNew(tx, claim)
	}
	if err := checkOpenToNew(tx); err != nil {
		return nil, err
	}
	if inherited == nil {
		if err := takeAsked(tx, claim, claim.Blocks...); err != nil {
			return nil, err
		}
	}
	count := len(families)
	if r.Kind == model.KindVIPSet {
		count = r.Count(model.DefaultSetSize)
	}
	if err := grow(tx, claim, growth{families, count, r.PrefixLength, a.sparesSeized, a.avoid}, inherited.Share()); err != nil {
		return nil, err
	}
	if inherited != nil {
		if err := tx.Delete(inherited, model.EventReleased); err != nil {
			return nil, err
		}
	}
	return claim, tx.Add(claim, model.EventClaimed)
}

// checkOpenToNew refuses a pool that hands out nothing new.
func checkOpenToNew(tx *ledger.Tx) error {
	if tx.Pool().Frozen {
		return model.Frozen(tx.Pool().Name)
	}
	return checkNotRecovering(tx)
}

func checkNotRecovering(tx *ledger.Tx) error {
	if recovery := tx.Recovery(); recovery != nil {
		return recovery.Refusal(tx.Pool().Name)
	}
	return nil
}

// takeAsked holds blocks that a claim asked for. Asking overrides a rest and the reuse delay.
func takeAsked(tx *ledger.Tx, claim *model.Claim, blocks ...netip.Prefix) error {
	block, holder, err := tx.Conflict(claim.ID, blocks...)
	if holder != nil {
		return alreadyHeld(claim.Kind.Format(block), holder)
	}
	for i := 0; err == nil && i < len(blocks); i++ {
		var until time.Time
		if until, err = tx.ReservedUntil(blocks[i]); !until.IsZero() {
			return model.Errorf(model.ErrNotOffered, "%s in pool %q is kept until %s for a node that has left its group, since that machine may still run.\nAsk for another, or wait.",
				claim.Kind.Format(blocks[i]), claim.ID.Pool(), until.Format(time.RFC3339))
		}
	}
	if err != nil || len(blocks) == 0 {
		return err
	}
	return tx.Hold(claim, blocks)
}

func alreadyHeld(address string, holder *model.Claim) error {
	return model.Errorf(model.ErrHeld, "%s in pool %q is held by %s.\nAsk for another, or release that claim if it is no longer in use.",
		address, holder.ID.Pool(), holder.Describe()).HeldBy(holder)
}
