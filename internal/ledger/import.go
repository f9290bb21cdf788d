package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// Import adds a backup's pools, claims and history to the store, with their ids. The pools
// hand out nothing until all are filled, and then arrive recovering, since the backup may be
// old. It overwrites nothing, and after an interruption it can be run again. progress, if set,
// is called for each claim.
func (l *Ledger) Import(ctx context.Context, backup *Backup, progress func()) (done model.Imported, err error) {
	if done.Skipped, err = l.checkRoomFor(ctx, backup); err != nil {
		return done, err
	}
	pools := slices.DeleteFunc(slices.Clone(backup.pools), func(p *backedUpPool) bool { return slices.Contains(done.Skipped, p.Name) })
	for _, p := range pools {
		if err := l.EditPool(ctx, p.Name, model.ID{}, true, p.begin); err != nil {
			return done, err
		}
		done.Pools, done.Claims = done.Pools+1, done.Claims+len(p.claims)
	}
	err = l.importSteps(ctx, pools, func(p *backedUpPool, step func(func(*Tx) error)) {
		// Scattered sets go first, while the pool has few pages for them to touch.
		for _, claim := range p.claims {
			step(func(tx *Tx) error { return tx.importClaim(claim) })
			if progress != nil {
				progress()
			}
		}
		for _, run := range p.cooling {
			step(func(tx *Tx) error { return tx.importCooling(run) })
		}
	})
	for i := 0; err == nil && i < len(pools); i++ {
		err = l.importHistory(ctx, pools[i])
	}
	if err != nil {
		return done, err
	}
	reason, takenAt := "It was imported from an export of unknown age.", time.Unix(1, 0).UTC()
	if !backup.TakenAt.IsZero() {
		reason, takenAt = "It was imported from an export of "+backup.TakenAt.Format(time.RFC3339)+".", backup.TakenAt
	}
	return done, l.importSteps(ctx, pools, func(_ *backedUpPool, step func(func(*Tx) error)) {
		step(func(tx *Tx) error {
			tx.head.Closed = ""
			tx.startRecovery(reason, takenAt)
			return nil
		})
	})
}

// importHistory adds the events in order. The head's count of them says where to go on.
func (l *Ledger) importHistory(ctx context.Context, p *backedUpPool) (err error) {
	const bytesAtOnce = 128 << 10
	for more := len(p.events) > 0; more && err == nil; {
		more = false
		err = l.importSteps(ctx, []*backedUpPool{p}, func(_ *backedUpPool, step func(func(*Tx) error)) {
			step(func(tx *Tx) error {
				next := tx.head.History.events()
				for ; next < len(p.events) && tx.eventBytes < bytesAtOnce; next++ {
					var event model.Event
					if err := json.Unmarshal(p.events[next], &event); err != nil {
						return err
					}
					tx.record(event)
				}
				more = next < len(p.events)
				return nil
			})
		})
	}
	return err
}

// checkRoomFor finds what would stop an import halfway, before anything is written. It
// returns the pools that an earlier run has finished.
func (l *Ledger) checkRoomFor(ctx context.Context, backup *Backup) (finished []string, err error) {
	c, err := l.WholeCatalog(ctx)
	for i := 0; err == nil && i < len(backup.pools); i++ {
		p := backup.pools[i]
		if c.Pool(p.Name) != nil {
			err = l.View(ctx, p.Name, func(v *View) error {
				if v.head.Closed != closedForImport {
					finished = append(finished, p.Name)
				}
				return p.checkOwn(v)
			})
		} else if err = c.CheckOverlap(p.Pool); err == nil {
			c = c.edited(p.Name, p.Pool, 1)
		}
	}
	if err == nil && c.record.Pools > model.MaxPools {
		err = model.Errorf(model.ErrLimit, "The store would have %d pools, and the limit is %d. Nothing was imported.", c.record.Pools, model.MaxPools)
	}
	return finished, err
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
	if tx.pool != nil || (tx.headVersion != 0 && tx.head.Deleted == nil) {
		return p.checkOwn(&tx.View)
	}
	if err := tx.Define(p.Pool, true); err != nil {
		return err
	}
	tx.head.Closed, tx.head.Import, tx.head.Cursors, tx.head.Recovery = closedForImport, p.digest(), p.cursors, nil
	tx.head.advanceEpoch(p.epoch)
	// The export's history takes the place of any other. One in format 1 has none.
	tx.events, tx.head.History = nil, historyIndex{Since: p.historySince}
	tx.write(store.Op{Verb: store.DeleteTree, Key: tx.book.keys.history()})
	return nil
}

// importSteps submits the steps that plan names for each pool, many at once, so that they
// fill transactions. A step does nothing in a pool whose import has ended, where it could
// bring back a claim that has since been released.
func (l *Ledger) importSteps(ctx context.Context, pools []*backedUpPool, plan func(p *backedUpPool, step func(func(*Tx) error))) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * MaxBatch)
	for _, p := range pools {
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
	return tx.putFreed(freed)
}

func (tx *Tx) importClaim(claim *model.Claim) error {
	blocks := claim.AllBlocks()
	if len(blocks) == 0 {
		if stored, err := tx.Claim(claim.ID); stored != nil || err != nil {
			return err
		}
	} else if isThere, err := tx.Holds(claim.ID, blocks[0]); isThere || err != nil {
		return err
	}
	if err := tx.Hold(claim, blocks); err != nil {
		return err
	}
	return tx.Add(claim, model.EventRestored)
}
