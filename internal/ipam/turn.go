package ipam

import (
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
	v, isFresh, err := w.look(ctx, batch)
	if err != nil {
		return batch, err
	}
	readFor := len(batch)
	// Operations that arrived during the read can join a write, whose guard confirms their answers.
	if batch = w.fill(batch); len(batch) > readFor {
		if missing := v.reads.lacking(queryOf(batch[readFor:])); missing.Len() > 0 && w.contended {
			_, err = v.fetch(missing)
		} else if missing.Len() > 0 {
			batch = w.keep(batch, readFor)
		}
	}
	d := &draft{view: *v}
	if err == nil {
		batch, err = w.applyAll(d, batch)
	}
	switch {
	case v.reads.moved:
		w.contended = true
		return batch, store.ErrConflict
	case err != nil:
		return batch, err
	case d.edits == 0 && slices.ContainsFunc(batch, func(op *operation) bool { return op.needsFence(&v.state) }):
		if err := d.fence(); err != nil {
			return batch, err
		}
	case d.edits == 0 && !isFresh:
		return batch, errUnconfirmed
	case d.edits == 0:
		w.cached = &v.state
		return w.keep(batch, readFor), nil
	}
	return batch, w.commit(ctx, d, &v.state, batch)
}

// keep cuts the batch to at most n operations, and puts the others back.
func (w *writer) keep(batch []*operation, n int) []*operation {
	n = min(n, len(batch))
	w.putBack(batch[n:])
	return batch[:n:n]
}

// look returns the view to draft on, and whether it was read just now.
func (w *writer) look(ctx context.Context, batch []*operation) (v *view, isFresh bool, err error) {
	l, q := w.ledger, queryOf(batch)
	if presumed := batch[0].presumed; presumed != nil {
		batch[0].presumed, w.cached, w.contended = nil, presumed, false
	}
	hasTurn := w.keptTurn && w.cached != nil
	w.keptTurn = false
	if w.cached != nil && (hasTurn || !w.contended) && q.Len() == 0 {
		return l.viewOf(l.service.readerFor(ctx), w.cached), false, nil
	}
	known := l.latest.Load()
	// Locking a pool that does not exist would leave its lock key behind.
	w.contended = w.contended && known != nil && known.headVersion != 0
	q.Optional = append(q.Optional, l.service.keys.catalog())
	q = l.stateQuery(q, batch[0].createsPool)
	var entries store.Entries
	if w.contended && !hasTurn {
		w.mayHoldLock = true
		entries, err = l.service.store.Lock(ctx, l.keys.lock(), q)
		w.turnEnds = time.Now().Add(turnLength)
	} else {
		entries, err = l.service.store.Read(ctx, q)
	}
	if err == nil {
		v, err = l.open(ctx, q, entries)
	}
	if err == nil && !hasTurn && w.cached != nil && w.cached.headVersion == v.headVersion {
		// Nobody else has written since this process's last turn.
		w.contended = false
	}
	return v, true, err
}

func queryOf(batch []*operation) (q store.Query) {
	for _, op := range batch {
		q.Keys = append(q.Keys, op.reads.Keys...)
		q.Optional = append(q.Optional, op.reads.Optional...)
		if op.doubt != nil {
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
func (w *writer) applyAll(d *draft, batch []*operation) ([]*operation, error) {
	for i, op := range batch {
		d.retried = op.doubt != nil
		before := *d
		op.outcome = d.diagnose(op.apply(d))
		switch {
		case op.outcome == nil && d.edits == before.edits:
			continue
		case op.outcome == nil && op.ctx.Err() != nil && (op.doubt == nil || !op.rewrites):
			// The caller has gone, and no earlier attempt has landed.
			op.outcome = w.ledger.service.explain(op.ctx.Err(), nil)
		case op.outcome == nil && d.fits():
			continue
		case op.outcome == nil:
			*d = before
			if swept, err := d.makeRoom(); swept || err != nil {
				return w.keepSettled(batch, i, err)
			}
			op.outcome = model.Errorf(model.ErrLimit, "This change to pool %q is too large for one transaction, since its addresses are widely scattered.\n"+
				"Make it in smaller steps.", w.ledger.name)
		case !isRefusal(op.outcome):
			return batch, op.outcome
		}
		before.usesCatalog = d.usesCatalog
		*d = before
	}
	return batch, nil
}

// makeRoom reports whether committing the draft as it is helps an operation that did not fit.
func (d *draft) makeRoom() (bool, error) {
	if d.edits > 0 {
		return true, nil
	}
	swept, err := d.taken.Sweep()
	if swept {
		d.edits++
	}
	return swept, d.diagnose(err)
}

func (w *writer) keepSettled(batch []*operation, n int, err error) ([]*operation, error) {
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
