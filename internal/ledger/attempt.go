package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// errUnconfirmed asks for another attempt at once, from a fresh read.
var errUnconfirmed = errors.New("the answer has yet to be confirmed")

// attempt runs the batch on one state and commits it in one transaction. It returns the
// operations that it dealt with; the others go back to the queue.
func (w *writer) attempt(ctx context.Context, batch []*operation) ([]*operation, error) {
	v, isFresh, err := w.begin(ctx, batch)
	if err != nil {
		return batch, err
	}
	early, readFor := slices.Clone(batch), len(batch)
	// Operations that arrived during the read can join a write, whose guard confirms their answers.
	if batch = w.fill(batch); len(batch) > readFor {
		if missing := v.reads.lacking(queryOf(batch[readFor:])); missing.Len() > 0 && w.contended {
			_, err = v.fetch(missing)
		} else if missing.Len() > 0 {
			batch = w.keep(batch, readFor)
		}
	}
	tx, isTidy := &Tx{View: *v}, false
	if err == nil {
		isTidy, err = w.tidy(ctx, tx)
	}
	if err == nil && isTidy {
		firstInFront(batch)
		batch, err = w.applyAll(tx, batch)
	}
	switch {
	case v.reads.moved:
		w.contended = true
		return batch, store.ErrConflict
	case err != nil:
		return batch, err
	case !isTidy:
		return batch, cmp.Or(w.commit(ctx, tx, nil), errUnconfirmed)
	case tx.edits == 0 && slices.ContainsFunc(batch, func(op *operation) bool { return op.inDoubt.mayStillLand(&v.state) }):
		if err := tx.fence(); err != nil {
			return batch, err
		}
	case tx.edits == 0 && !isFresh:
		return batch, errUnconfirmed
	case tx.edits == 0:
		// An answer to one that came during the read might be older than its call.
		late := slices.DeleteFunc(slices.Clone(batch), func(op *operation) bool { return slices.Contains(early, op) })
		w.putBack(late)
		batch = slices.DeleteFunc(batch, func(op *operation) bool { return slices.Contains(late, op) })
		w.answered(tx, batch)
		return batch, nil
	}
	return batch, w.commit(ctx, tx, batch)
}

// keep cuts the batch to at most n operations, and puts the others back.
func (w *writer) keep(batch []*operation, n int) []*operation {
	n = min(n, len(batch))
	w.putBack(batch[n:])
	return batch[:n:n]
}

// begin returns the view to start a transaction on, and whether it was read just now.
func (w *writer) begin(ctx context.Context, batch []*operation) (v *View, isFresh bool, err error) {
	b, q := w.book, queryOf(batch)
	if presumed := batch[0].presumed; presumed != nil {
		batch[0].presumed, w.cached, w.contended = nil, presumed, false
	}
	if w.cached != nil && !w.contended && q.Len() == 0 {
		return b.viewOf(b.ledger.readerFor(ctx), w.cached), false, nil
	}
	known := b.latest.Load()
	// Locking a pool that does not exist would leave its lock key behind.
	w.contended = w.contended && known != nil && known.headVersion != 0
	q.Optional = append(q.Optional, b.ledger.keys.catalog())
	for _, op := range batch {
		q.Optional = append(q.Optional, op.hints...)
	}
	q = b.stateQuery(q)
	var entries store.Entries
	if w.contended {
		w.mayHoldLock = true
		entries, err = b.ledger.store.Lock(ctx, b.keys.lock(), q)
	} else {
		entries, err = b.ledger.store.Read(ctx, q)
	}
	if err == nil {
		v, err = b.open(ctx, q, entries)
	}
	if err == nil && w.cached != nil && w.cached.headVersion == v.headVersion {
		// Nobody else has written since this process did.
		w.contended = false
	}
	return v, true, err
}

func queryOf(batch []*operation) (q store.Query) {
	for _, op := range batch {
		q.Keys = append(q.Keys, op.reads.Keys...)
		q.Optional = append(q.Optional, op.reads.Optional...)
		if op.inDoubt != nil {
			q.Optional = append(q.Optional, op.readsWhenRetried...)
		}
	}
	return q
}

// lacking returns the part of q that has not been read.
func (r *reads) lacking(q store.Query) store.Query {
	isLoaded := func(key string) bool {
		_, loaded := r.values[key]
		return loaded
	}
	return store.Query{Keys: slices.DeleteFunc(q.Keys, isLoaded), Optional: slices.DeleteFunc(q.Optional, isLoaded)}
}

// applyAll runs the operations in order until the transaction is full. One that is
// refused leaves no change behind and does not affect the others.
func (w *writer) applyAll(tx *Tx, batch []*operation) ([]*operation, error) {
	for i, op := range batch {
		tx.op = op
		op.unfreed, op.sizeAtStart = nil, tx.taken.ChangedPages(tx.head.Cursors)+len(tx.writes)
		before := *tx
		op.outcome = tx.diagnose(op.apply(tx))
		switch {
		case op.outcome == nil && tx.edits == before.edits:
			continue
		case op.outcome == nil && op.ctx.Err() != nil && (op.inDoubt == nil || !op.rewrites):
			// The caller has gone, and no earlier attempt has landed.
			op.outcome = w.book.ledger.explain(op.ctx.Err(), nil)
		case op.outcome == nil && tx.fits():
			continue
		case op.outcome == nil:
			*tx = before
			if swept, err := tx.makeRoom(); swept || err != nil {
				return w.keepUnless(err, batch, i)
			}
			op.outcome = model.Errorf(model.ErrLimit, "This change to pool %q is too large for one transaction, since its addresses are widely scattered.\n"+
				"Make it in smaller steps.", w.book.name)
		case !isRefusal(op.outcome):
			return batch, op.outcome
		}
		before.usesCatalog = tx.usesCatalog
		*tx = before
	}
	return batch, nil
}

// makeRoom reports whether committing the transaction as it is helps an operation that did not fit.
func (tx *Tx) makeRoom() (bool, error) {
	if tx.edits > 0 {
		return true, nil
	}
	swept, err := tx.taken.Sweep()
	if swept {
		tx.edits++
	}
	return swept, tx.diagnose(err)
}

func (w *writer) keepUnless(err error, batch []*operation, n int) ([]*operation, error) {
	if err != nil {
		return batch, err
	}
	return w.keep(batch, n), nil
}

// isRefusal tells an operation's own answer from a failure of the store.
func isRefusal(err error) bool {
	_, refused := errors.AsType[*model.Error](err)
	return refused
}

// commit sends the transaction, and takes its result as the cached state.
func (w *writer) commit(ctx context.Context, tx *Tx, batch []*operation) error {
	l, lock := w.book.ledger, w.book.keys.lock()
	if tx.headVersion == 0 {
		lock = ""
	}
	started := time.Now()
	versions, err := l.store.Commit(ctx, lock, tx.seal())
	if err != nil {
		w.contended = w.contended || errors.Is(err, store.ErrConflict)
		for _, op := range batch {
			if op.outcome == nil && !store.NothingWritten(err) {
				op.inDoubt = &guards{tx.headVersion, tx.poolVersion, tx.catalog.Version, tx.newCatalog != nil}
			}
		}
		return err
	}
	w.roundTrip, w.mayHoldLock = time.Since(started), w.mayHoldLock && lock == ""
	l.log.Trace("committed", "pool", w.book.name, "operations", len(batch), "revision", tx.head.Revision, "took", w.roundTrip)
	l.witnesses.Wrote(tx.Mark())
	if tx.newCatalog != nil {
		w.cached = nil
		l.remember(tx.newCatalog, versions)
		return nil
	}
	tx.headVersion = versions[w.book.keys.head()]
	w.answered(tx, batch)
	w.book.latest.Store(w.cached)
	l.vacancies.note(w.book.name, &tx.head)
	return nil
}

// answered takes the state that the batch's outcomes are true of.
func (w *writer) answered(tx *Tx, batch []*operation) {
	after := tx.state
	after.quotaCounts = tx.knownQuotaCounts()
	w.cached = &after
	for _, op := range batch {
		op.mark = tx.Mark()
	}
}

// tidy does what must be committed before any operation runs, and reports whether there was nothing.
func (w *writer) tidy(ctx context.Context, tx *Tx) (bool, error) {
	if tx.pool == nil || tx.head.Closed != "" || tx.head.Recovery != nil {
		return true, nil
	}
	err := w.consultWitnesses(ctx, tx)
	if err == nil && tx.edits == 0 {
		tx.head.sample(&tx.taken, tx.clock.Earlier())
		tx.op = &operation{}
		err = tx.diagnose(tx.dropLapsed())
	}
	return tx.edits == 0, err
}
