package ledger

import (
	"net/netip"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

// maxPagesOfAStep is how many pages one change edits before it leaves the rest to another transaction.
const maxPagesOfAStep = 40

// Hold marks blocks as the claim's. The caller has made sure that no other claim has them.
func (tx *Tx) Hold(claim *model.Claim, blocks []netip.Prefix) error {
	for _, run := range runsOf(claim, blocks) {
		if err := tx.taken.Put(run); err != nil {
			return err
		}
		tx.edits++
	}
	return nil
}

// HasRoom reports whether a change that can go on in another transaction may add to this one.
func (tx *Tx) HasRoom() bool {
	return tx.op == nil || tx.taken.ChangedPages(tx.head.Cursors)+len(tx.writes)-tx.op.sizeAtStart < maxPagesOfAStep
}

func runsOf(claim *model.Claim, blocks []netip.Prefix) []occupancy.Run {
	var ranges addrs.Set
	if len(blocks) == 1 {
		ranges = addrs.Set{netipx.RangeOfPrefix(blocks[0])}
	} else {
		ranges = addrs.SetOfPrefixes(blocks...)
	}
	runs := make([]occupancy.Run, len(ranges))
	for i, r := range ranges {
		runs[i] = occupancy.Run{Range: r, Holder: claim.ID.Serial(), IsPrefix: claim.Kind == model.KindPrefix}
	}
	return runs
}

// freeing is addresses that a claim gives up. With no rest they are as if never held.
type freeing struct {
	id     model.ID
	within addrs.Set
	rest   model.Rest
	at     time.Time
}

// Free releases the parts of the blocks that are marked as the claim's, and never another's.
// Update frees what does not fit in this transaction in further ones.
func (tx *Tx) Free(id model.ID, blocks []netip.Prefix, rest model.Rest) error {
	return tx.free(freeing{id: id, within: addrs.SetOfPrefixes(blocks...), rest: rest, at: tx.clock.Later()})
}

// FreeUnrecorded frees what is still marked as a claim's after its key was deleted by hand.
func (tx *Tx) FreeUnrecorded(remembered *model.Claim, rest model.Rest) error {
	before := tx.edits
	if err := tx.Free(remembered.ID, remembered.Blocks, rest); err != nil || tx.edits == before || tx.IsRetry() {
		return err
	}
	return tx.Delete(remembered, model.EventReleased)
}

func (tx *Tx) free(f freeing) error {
	for len(f.within) > 0 && (tx.HasRoom() || len(f.within) == 1) {
		runs, err := tx.ownRuns(f.id, f.within[:1])
		for i := 0; err == nil && i < len(runs); i++ {
			err = tx.freeRun(runs[i].Range, f)
		}
		if f.within = f.within[1:]; err != nil {
			return err
		}
	}
	if len(f.within) > 0 {
		tx.op.unfreed = append(tx.op.unfreed, f)
	}
	return nil
}

func (tx *Tx) freeRun(r netipx.IPRange, f freeing) error {
	if !tx.swept {
		tx.swept = true
		if _, err := tx.taken.Sweep(); err != nil {
			return err
		}
	}
	if tx.edits++; f.rest.For == 0 {
		return tx.taken.Clear(r)
	}
	return tx.putFreed(occupancy.Freed(r, f.at).Resting(f.rest.For, f.rest.Reserved))
}

func (tx *Tx) putFreed(run occupancy.Run) error {
	if run.Reserved() != 0 {
		tx.head.ReservedUntil = max(tx.head.ReservedUntil, run.FreedAt().Add(run.Reserved()).Unix())
	}
	return tx.taken.Put(run)
}
