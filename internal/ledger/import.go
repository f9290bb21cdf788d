package ledger

import (
	"cmp"
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

// Import adds a backup's pools and claims to the store, with their ids. The pools hand out
// nothing until all are filled. It overwrites nothing, and after an interruption it can be
// run again. progress, if set, is called for each claim.
func (l *Ledger) Import(ctx context.Context, backup *Backup, progress func()) error {
	if err := l.checkRoomFor(ctx, backup); err != nil {
		return err
	}
	for _, p := range backup.pools {
		if err := l.EditPool(ctx, p.Name, model.ID{}, true, p.begin); err != nil {
			return err
		}
	}
	err := l.importSteps(ctx, backup, func(p *backedUpPool, step func(func(*Tx) error)) {
		for _, run := range p.cooling {
			step(func(tx *Tx) error { return tx.importCooling(run) })
		}
		// Scattered sets go first, while the pool has few pages for them to touch.
		for _, claim := range p.claims {
			step(func(tx *Tx) error { return tx.importClaim(claim) })
			if progress != nil {
				progress()
			}
		}
	})
	if err != nil {
		return err
	}
	return l.importSteps(ctx, backup, func(_ *backedUpPool, step func(func(*Tx) error)) {
		step(func(tx *Tx) error {
			tx.head.Closed = ""
			tx.edits++
			return nil
		})
	})
}

// checkRoomFor finds what would stop an import halfway, before anything is written.
func (l *Ledger) checkRoomFor(ctx context.Context, backup *Backup) error {
	c, err := l.WholeCatalog(ctx)
	if err != nil {
		return err
	}
	for _, p := range backup.pools {
		if _, exists := c.entries[p.Name]; exists {
			err = l.book(p.Name).inspect(ctx, nil, p.checkOwn)
		} else if err = c.CheckOverlap(p.Pool); err == nil {
			c = c.edited(p.Name, p.Pool, 1)
		}
		if err != nil {
			return err
		}
	}
	if c.record.Pools > model.MaxPools {
		return model.Errorf(model.ErrLimit, "The store would have %d pools, and the limit is %d. Nothing was imported.", c.record.Pools, model.MaxPools)
	}
	return nil
}

// checkOwn refuses a pool that did not come from this very backup.
func (p *backedUpPool) checkOwn(v *View) error {
	if v.pool == nil || v.pool.UID != p.UID || v.head.Import != p.digest() {
		return model.Errorf(model.ErrPoolExists, "Pool %q in %s holds other data than this export, and was left alone.\n"+
			"Import into an empty store or another key prefix.", p.Name, v.book.ledger.String())
	}
	return nil
}

// begin makes the pool, closed. Its parent's claim, which lists it, comes with the import.
func (p *backedUpPool) begin(tx *PoolTx) error {
	if tx.pool != nil || tx.headVersion != 0 {
		return p.checkOwn(&tx.View)
	}
	err := tx.Define(p.Pool, true)
	tx.head.Closed, tx.head.Import, tx.head.Cursors = closedForImport, p.digest(), p.cursors
	return err
}

// importSteps submits the steps that plan names for each pool, many at once, so that they
// fill transactions. A step does nothing in a pool whose import has ended, where it could
// bring back a claim that has since been released.
func (l *Ledger) importSteps(ctx context.Context, backup *Backup, plan func(p *backedUpPool, step func(func(*Tx) error))) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * MaxBatch)
	for _, p := range backup.pools {
		b, digest, subject := l.book(p.Name), p.digest(), fmt.Sprintf("the import of pool %q", p.Name)
		plan(p, func(apply func(*Tx) error) {
			if groupCtx.Err() != nil {
				return
			}
			group.Go(func() error {
				return b.submit(groupCtx, &operation{subject: subject, apply: func(tx *Tx) error {
					switch {
					case tx.head.Import != digest:
						return p.checkOwn(&tx.View)
					case tx.head.Closed != closedForImport:
						return nil
					}
					return apply(tx)
				}})
			})
		})
	}
	return cmp.Or(group.Wait(), l.explain(ctx.Err(), nil))
}

func (tx *Tx) importCooling(freed occupancy.Run) error {
	isHeld := false
	err := tx.taken.Held(freed.Range, func(occupancy.Run) bool {
		isHeld = true
		return false
	})
	if isHeld || err != nil {
		return err
	}
	tx.edits++
	return tx.taken.Put(freed)
}

func (tx *Tx) importClaim(claim *model.Claim) error {
	own, err := tx.ownRuns(claim.ID, addrs.SetOfPrefixes(claim.Blocks[0]))
	if len(own) > 0 || err != nil {
		return err
	}
	if err := tx.Hold(claim, claim.Blocks); err != nil {
		return err
	}
	return tx.Add(claim)
}
