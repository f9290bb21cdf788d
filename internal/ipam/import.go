package ipam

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
func (s *Service) Import(ctx context.Context, b *Backup, progress func()) error {
	if err := s.checkRoomFor(ctx, b); err != nil {
		return err
	}
	for _, p := range b.pools {
		if err := s.editPool(ctx, p.Name, model.ID{}, true, p.begin); err != nil {
			return err
		}
	}
	err := s.importSteps(ctx, b, func(p *backedUpPool, step func(func(*draft) error)) {
		for _, run := range p.cooling {
			step(func(d *draft) error { return d.importCooling(run) })
		}
		// Scattered sets go first, while the pool has few pages for them to touch.
		for _, claim := range p.claims {
			step(func(d *draft) error { return d.importClaim(claim) })
			if progress != nil {
				progress()
			}
		}
	})
	if err != nil {
		return err
	}
	return s.importSteps(ctx, b, func(_ *backedUpPool, step func(func(*draft) error)) {
		step(func(d *draft) error {
			d.head.Closed = ""
			d.edits++
			return nil
		})
	})
}

// checkRoomFor finds what would stop an import halfway, before anything is written.
func (s *Service) checkRoomFor(ctx context.Context, b *Backup) error {
	c, err := s.wholeCatalog(ctx)
	if err != nil {
		return err
	}
	for _, p := range b.pools {
		if _, exists := c.byName[p.Name]; exists {
			err = s.ledger(p.Name).inspect(ctx, nil, p.checkOwn)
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
func (p *backedUpPool) checkOwn(v *view) error {
	if v.pool == nil || v.pool.UID != p.UID || v.head.Import != p.digest() {
		return model.Errorf(model.ErrPoolExists, "Pool %q in %s holds other data than this export, and was left alone.\n"+
			"Import into an empty store or another key prefix.", p.Name, v.ledger.service.Store())
	}
	return nil
}

// begin makes the pool, closed.
func (p *backedUpPool) begin(e *poolEdit) error {
	if e.pool != nil || e.headVersion != 0 {
		return p.checkOwn(&e.view)
	}
	if err := cmp.Or(e.relyOn(e.before), e.before.checkWhole(), e.before.CheckOverlap(p.Pool)); err != nil {
		return err
	}
	if err := e.checkHeadless(); err != nil {
		return err
	}
	e.head.Closed, e.head.Import, e.head.Cursors = closedForImport, p.digest(), p.cursors
	return e.define(p.Pool, false)
}

// importSteps submits the steps that plan names for each pool, many at once, so that they
// fill transactions. A step does nothing in a pool whose import has ended, where it could
// bring back a claim that has since been released.
func (s *Service) importSteps(ctx context.Context, b *Backup, plan func(p *backedUpPool, step func(func(*draft) error))) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(2 * maxBatch)
	for _, p := range b.pools {
		l, digest, subject := s.ledger(p.Name), p.digest(), fmt.Sprintf("the import of pool %q", p.Name)
		plan(p, func(apply func(*draft) error) {
			if groupCtx.Err() != nil {
				return
			}
			group.Go(func() error {
				return l.submit(groupCtx, &operation{subject: subject, apply: func(d *draft) error {
					switch {
					case d.head.Import != digest:
						return p.checkOwn(&d.view)
					case d.head.Closed != closedForImport:
						return nil
					}
					return apply(d)
				}})
			})
		})
	}
	return cmp.Or(group.Wait(), s.explain(ctx.Err(), nil))
}

func (d *draft) importCooling(freed occupancy.Run) error {
	isHeld := false
	err := d.taken.Held(freed.Range, func(occupancy.Run) bool {
		isHeld = true
		return false
	})
	if isHeld || err != nil {
		return err
	}
	d.edits++
	return d.taken.Put(freed)
}

func (d *draft) importClaim(claim *model.Claim) error {
	own, err := d.ownRuns(claim.ID, addrs.SetOfPrefixes(claim.Blocks[0]))
	if len(own) > 0 || err != nil {
		return err
	}
	return cmp.Or(d.hold(claim, claim.Blocks), d.addClaim(claim))
}
