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
	// Also lists other claims of the pool that Apply will read.
	Also []model.ID
	// Owner, if known, lets that owner's quota counts be read in the same request.
	Owner string
	// First puts the change before those that arrive with it, as a pin must come before picks.
	First bool
	// Apply gets the stored claim, or nil.
	Apply func(tx *Tx, stored *model.Claim) error
}

// Update commits a change, and returns the pool's mark after it. After ctx ends it still waits
// to learn the fate of a write that was already sent, and fails with ErrUnknownOutcome only if it cannot.
func (l *Ledger) Update(ctx context.Context, c Change) (model.Mark, error) {
	b := l.book(c.ID.Pool())
	op := b.operationOf(c)
	if err := b.submit(ctx, op); err != nil {
		return model.Mark{}, err
	}
	for _, f := range op.unfreed {
		if err := b.freeInSteps(ctx, f); err != nil {
			// The change stands, and what stays held is a leak that Check finds.
			l.log.Warn("addresses stay held", "claim", f.id, "error", err)
		}
	}
	return op.mark, nil
}

func (b *book) operationOf(c Change) *operation {
	op, record := &operation{subject: "claim " + c.ID.String(), rewrites: !c.IsNew, first: c.First}, []string{b.keys.claim(c.ID.Serial())}
	if c.IsNew {
		op.readsWhenRetried = record
	} else {
		op.reads.Keys = record
	}
	for _, id := range c.Also {
		op.reads.Optional = append(op.reads.Optional, b.keys.claim(id.Serial()))
	}
	if known := b.latest.Load(); c.Owner != "" && (known == nil || known.pool == nil || len(known.pool.Quotas) > 0) {
		op.hints = []string{b.keys.quotaCounts(c.Owner)}
	}
	for _, name := range c.Names {
		op.reads.Optional = append(op.reads.Optional, b.ledger.keys.named(name))
	}
	op.apply = func(tx *Tx) (err error) {
		var stored *model.Claim
		if err = tx.CheckOpen(); err == nil && (!c.IsNew || tx.IsRetry()) {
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
func (b *book) freeInSteps(ctx context.Context, f freeing) error {
	for {
		op := b.operationOf(Change{ID: f.id, Apply: func(tx *Tx, stored *model.Claim) error {
			unwanted := f
			if stored != nil {
				unwanted.within = f.within.Minus(addrs.SetOfPrefixes(stored.AllBlocks()...))
			}
			return tx.free(unwanted)
		}})
		if err := b.submit(ctx, op); err != nil || len(op.unfreed) == 0 {
			return err
		}
		f = op.unfreed[0]
	}
}
