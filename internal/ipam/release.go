package ipam

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Release frees a claim for its holder, or retains it. It succeeds if the claim is gone or has
// been handed over, and never touches another claim. In a store that never knew the claim's pool,
// it fails with ErrWrongStore.
func (s *Service) Release(ctx context.Context, held model.Held) error {
	if err := held.Check(); err != nil {
		return err
	}
	s.ledger.Witness(held.Mark)
	for _, id := range append([]model.ID{held.ID}, held.Merging...) {
		own := held
		own.ID = id
		change := ledger.Change{ID: id, Owner: held.Owner, Apply: func(tx *ledger.Tx, stored *model.Claim) error { return s.release(tx, stored, own) }}
		if _, err := s.ledger.Update(ctx, change); err != nil {
			return err
		}
	}
	return nil
}

// release is Release in a transaction.
func (s *Service) release(tx *ledger.Tx, stored *model.Claim, held model.Held) error {
	switch {
	case stored == nil && !tx.Knew(held.Mark.UID):
		return s.wrongStore(held)
	case stored == nil && held.Kind == model.KindPrefix:
		return nil // only its record could say that it has no child
	case stored == nil:
		return tx.FreeUnrecorded(held.Claim(), model.RestAfter(held.Kind))
	case stored.IsRetained(), held.WasMergedInto(stored), stored.Owner != held.Owner && stored.MadeBy != model.MadeByRepair:
		return nil
	}
	return retire(tx, stored, held.Blocks)
}

func (s *Service) wrongStore(held model.Held) *model.Error {
	return model.Errorf(model.ErrWrongStore, "Claim %s was made in a pool %q that %s never had. Nothing was changed.", held.ID, held.ID.Pool(), s.Store()).
		Advise(model.RemoveFromState)
}

// retire ends a claim at its holder's wish.
func retire(tx *ledger.Tx, stored *model.Claim, remembered []netip.Prefix) error {
	if stored.Retain == 0 || len(stored.Blocks) == 0 || len(stored.Children) > 0 {
		return remove(tx, stored, remembered, model.EventReleased, model.RestAfter(stored.Kind))
	}
	retained := *stored
	retained.TTL, retained.Staged = 0, nil
	retained.Touch(tx.Clock().Later())
	retained.RetainedUntil = retained.TouchedAt.Add(time.Duration(stored.Retain))
	if err := tx.Free(stored.ID, stored.Staged, model.Rest{}); err != nil {
		return err
	}
	return tx.Put(stored, &retained)
}

// remove deletes a claim, and frees its addresses and any others that are marked as its own.
func remove(tx *ledger.Tx, stored *model.Claim, remembered []netip.Prefix, action model.EventType, rest model.Rest) error {
	if len(stored.Children) > 0 {
		return model.Errorf(model.ErrHasChild, "Prefix %s (%s) still has the child pool %s.\nDestroy that pool first.",
			stored.Blocks[0], stored.ID, model.JoinFew(stored.Children, ", "))
	}
	if err := tx.Delete(stored, action); err != nil {
		return err
	}
	return tx.Free(stored.ID, slices.Concat(stored.AllBlocks(), remembered), rest)
}
