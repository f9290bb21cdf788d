package ledger

import (
	"context"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Change is one caller's change to the pool of a claim.
type Change struct {
	ID model.ID
	// IsNew says that the change makes the claim. Its record is then not read, and Apply gets
	// one only if an earlier attempt, whose answer was lost, has made it.
	IsNew bool
	// Names lists the names that Apply will look up, so that they are read in the same request.
	Names []Name
	// Apply gets the stored claim, or nil.
	Apply func(tx *Tx, stored *model.Claim) error
}

// Update commits a change. After ctx ends it still waits to learn the fate of a write that
// was already sent, and fails with ErrUnknownOutcome only if it cannot.
func (l *Ledger) Update(ctx context.Context, c Change) error {
	b := l.book(c.ID.Pool())
	op := b.operationOf(c)
	if err := b.submit(ctx, op); err != nil {
		return err
	}
	for id, within := range op.unfreed {
		if err := b.freeInSteps(ctx, id, within); err != nil {
			// The change stands, and what stays held is a leak that Check finds.
			l.log.Warn("addresses stay held", "claim", id, "error", err)
		}
	}
	return nil
}

func (b *book) operationOf(c Change) *operation {
	op, record := &operation{subject: "claim " + c.ID.String(), rewrites: !c.IsNew}, []string{b.keys.claim(c.ID.Serial())}
	if c.IsNew {
		op.readsWhenRetried = record
	} else {
		op.reads.Keys = record
	}
	for _, name := range c.Names {
		op.reads.Optional = append(op.reads.Optional, b.ledger.keys.named(name))
	}
	op.apply = func(tx *Tx) (err error) {
		var stored *model.Claim
		if err = tx.CheckOpen(); err == nil && (!c.IsNew || tx.isRetry()) {
			stored, err = tx.Claim(c.ID)
		}
		if err != nil {
			return err
		}
		return c.Apply(tx, stored)
	}
	return op
}

// freeInSteps frees addresses that were too scattered for the transaction that gave them up.
func (b *book) freeInSteps(ctx context.Context, id model.ID, within addrs.Set) (err error) {
	for err == nil && len(within) > 0 {
		op := b.operationOf(Change{ID: id, Apply: func(tx *Tx, stored *model.Claim) error {
			if stored != nil {
				return tx.free(id, within.Minus(addrs.SetOfPrefixes(stored.Blocks...)))
			}
			return tx.free(id, within)
		}})
		err = b.submit(ctx, op)
		within = op.unfreed[id]
	}
	return err
}
