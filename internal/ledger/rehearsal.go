package ledger

import (
	"cmp"
	"context"
	"errors"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// Rehearsal is a transaction on one pool that grows step by step and is never committed. It
// reads the pool once, and again only if writers overtake it. It is for one goroutine at a time.
type Rehearsal struct {
	book  *book
	tx    *Tx
	steps []func(*Tx) error
}

// Rehearse starts a rehearsal. It reads nothing yet.
func (l *Ledger) Rehearse(pool string) *Rehearsal { return &Rehearsal{book: l.book(pool)} }

// Run takes a step, and keeps it unless it fails. Like Change.Apply, a step may run many times.
func (r *Rehearsal) Run(ctx context.Context, step func(*Tx) error) error {
	err := store.ErrConflict
	if r.tx != nil {
		r.tx.reads.read = r.book.ledger.readerFor(ctx)
		err = r.tx.try(step)
	}
	if isFault(err) {
		err = r.book.inspect(ctx, nil, func(v *View) error {
			tx := v.Rehearse()
			for _, earlier := range r.steps {
				// One that is refused by now is past reporting.
				if err := tx.try(earlier); isFault(err) {
					return err
				}
			}
			r.tx = tx
			return tx.try(step)
		})
	}
	if err == nil {
		r.steps = append(r.steps, step)
	}
	return err
}

// isFault tells a failure to read from a refusal.
func isFault(err error) bool {
	_, isRefusal := errors.AsType[*model.Error](err)
	return err != nil && !isRefusal
}

// try runs a step, and undoes it if it fails.
func (tx *Tx) try(step func(*Tx) error) error {
	savepoint := *tx
	err := tx.diagnose(step(tx))
	if err != nil {
		*tx = savepoint
	}
	return err
}

// Assume puts a definition in place of the stored one, unless that would strand a claim. It is
// for a step of a Rehearsal.
func (tx *Tx) Assume(ctx context.Context, pool *model.Pool) error {
	if err := cmp.Or(tx.CheckOpen(), (&PoolTx{Tx: tx}).checkNotStranding(pool)); err != nil {
		return err
	}
	var oldQuotas []model.Quota
	if tx.pool != nil {
		oldQuotas = tx.pool.Quotas
	}
	tx.pool = pool
	return tx.recount(ctx, oldQuotas, pool.Quotas)
}
