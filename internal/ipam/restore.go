package ipam

import (
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// restoreNew makes a claim of addresses that are in use but missing from the store. It takes
// the place of what stands in for its lost record, and in a pool that is recovering, of its
// owner's claims that the restored store still remembers there.
func restoreNew(tx *ledger.Tx, claim *model.Claim) error {
	for {
		block, holder, err := tx.Conflict(claim.ID, claim.Blocks...)
		switch {
		case err != nil:
			return err
		case holder == nil:
			if err := tx.Hold(claim, claim.Blocks); err != nil {
				return err
			}
			return tx.Add(claim, model.EventRestored)
		case !isStale(tx, holder, claim):
			return alreadyHeld(claim.Kind.Format(block), holder)
		}
		if holder, err = tx.Claim(holder.ID); err != nil { // a group's whole record
			return err
		}
		if err := tx.Delete(holder, model.EventReleased); err != nil {
			return err
		}
		if err := tx.Free(holder.ID, holder.Blocks, model.RestAfterSeizure); err != nil {
			return err
		}
		if err := tx.Hold(claim, slices.DeleteFunc(slices.Clone(claim.Blocks), func(b netip.Prefix) bool { return !slices.Contains(holder.Blocks, b) })); err != nil {
			return err
		}
	}
}

// isStale reports whether a claim that is being restored may take the holder's place.
func isStale(tx *ledger.Tx, holder, restored *model.Claim) bool {
	if len(holder.Children) > 0 {
		return false
	}
	if holder.MadeBy == model.MadeByRepair {
		return !slices.ContainsFunc(holder.Blocks, func(block netip.Prefix) bool { return !slices.Contains(restored.Blocks, block) })
	}
	isOwnersOwn := holder.MadeBy == model.MadeByCommand && holder.Owner == restored.Owner
	return givesWay(&tx.View, holder, restored.Held()) || (isOwnersOwn && isUnconfirmed(tx, holder))
}

// givesWay reports whether a claim makes room for one that is being restored. No machine uses a
// retained address, and after the backup it may have been taken over or have lapsed. An adopted
// claim was taken over, if its owner remembers all its addresses.
func givesWay(v *ledger.View, holder *model.Claim, held model.Held) bool {
	wasTakenOver := holder.MadeBy == model.MadeByAdoption && holder.Owner == held.Owner && len(except(holder.Blocks, held.Blocks)) == 0
	return v.Recovery() != nil && (holder.IsRetained() || wasTakenOver)
}

// liveHolder frees the claims on a block that give way, and returns the first that does not.
func liveHolder(tx *ledger.Tx, own model.ID, held *model.Held, block netip.Prefix) (*model.Claim, error) {
	for {
		_, holder, err := tx.Conflict(own, block)
		if err != nil || holder == nil || !givesWay(&tx.View, holder, *held) {
			return holder, err
		}
		if holder, err = tx.Claim(holder.ID); err != nil { // a group's whole record
			return nil, err
		}
		if err := remove(tx, holder, nil, model.EventReleased, model.RestAfter(holder.Kind)); err != nil {
			return nil, err
		}
	}
}

// isUnconfirmed reports whether the pool is recovering, and has yet to hear from the claim's holder.
func isUnconfirmed(tx *ledger.Tx, claim *model.Claim) bool {
	recovery := tx.Recovery()
	return recovery != nil && claim.ConfirmedIn != recovery.Since.Unix()
}

// touch records that the holder is alive, for its lease and for a recovery.
func touch(tx *ledger.Tx, claim *model.Claim, ttl model.Duration) {
	claim.Renew(tx.Clock().Later(), ttl)
	if recovery := tx.Recovery(); recovery != nil {
		claim.ConfirmedIn = recovery.Since.Unix()
	}
}

// save stores a claim in place of whatever the store had of it. action is for one that it had nothing of.
func save(tx *ledger.Tx, stored, claim *model.Claim, wasMarked bool, action model.EventType) error {
	switch {
	case stored == nil && !wasMarked:
		return tx.Add(claim, action)
	case stored == nil || stored.MadeBy == model.MadeByRepair:
		return tx.Restore(stored, claim)
	}
	return tx.Put(stored, claim)
}

// retake makes sure that the claim's blocks are its own, and reports whether any already were.
func retake(tx *ledger.Tx, held *model.Held, claim, stored *model.Claim) (wasMarked bool, err error) {
	for _, block := range claim.Blocks {
		isOwn, err := retakeBlock(tx, held, claim, block, stored != nil && stored.IsRetained())
		if wasMarked = wasMarked || isOwn; err != nil {
			return false, err
		}
	}
	return wasMarked, nil
}

// retakeBlock holds a block that a holder remembers, unless it is marked as its own already.
// A pool may have stopped offering what was only retained.
func retakeBlock(tx *ledger.Tx, held *model.Held, claim *model.Claim, block netip.Prefix, wasRetained bool) (isOwn bool, err error) {
	if isOwn, err = tx.Holds(claim.ID, block); err != nil || (isOwn && !wasRetained) {
		return isOwn, err
	}
	if holder, err := liveHolder(tx, claim.ID, held, block); err != nil {
		return false, err
	} else if holder != nil {
		return false, takenBy(held, block, holder)
	}
	if pool := tx.Pool(); !pool.Offers(claim.Kind, block) {
		return false, model.Errorf(model.ErrNotOffered, "Claim %s cannot be restored: in pool %q, %s %s.",
			claim.ID, pool.Name, claim.Kind.Format(block), pool.WhyNotOffered(block)).Advise(model.OfferOrReplace)
	}
	return isOwn, tx.Hold(claim, []netip.Prefix{block})
}
