package ledger

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// The bounds on how long a write's outcome is sought after its caller has given up. The
// upper one outlasts the election of a new Consul leader.
const (
	minSettleTime = 5 * time.Second
	maxSettleTime = 25 * time.Second
	unlockTimeout = 2 * time.Second
)

// serve tries the batch until it has an outcome, and returns the operations to answer.
func (w *writer) serve(batch []*operation) []*operation {
	var last error
	for failures := 0; ; failures++ {
		if batch = w.dropAbandoned(batch, last); len(batch) == 0 {
			return nil
		}
		ctx, stop := whileWanted(batch)
		var err error
		batch, err = w.attempt(ctx, batch)
		if err != nil {
			// A write that was turned away unread can be tried again on the same state.
			if !store.NothingWritten(err) {
				w.cached = nil
			}
			w.book.ledger.log.Debug("transaction failed", "pool", w.book.name, "operations", len(batch), "error", err)
		}
		retry := w.prepareRetry(ctx, err, failures)
		if ctx.Err() == nil {
			last = err
		}
		stop()
		if retry {
			continue
		}
		if _, denied := errors.AsType[*store.DeniedError](err); denied && len(batch) > 1 {
			// The right that is lacking may concern only one of them.
			for _, op := range batch {
				op.alone = true
			}
			return w.keep(batch, 0)
		}
		if err != nil {
			for _, op := range batch {
				op.outcome = w.failure(op, err, nil)
			}
		}
		return batch
	}
}

// prepareRetry reports whether another attempt can get past err, and waits if that helps.
func (w *writer) prepareRetry(ctx context.Context, err error, failures int) bool {
	switch {
	case err == nil:
		return false
	case ctx.Err() != nil, errors.Is(err, errUnconfirmed):
	case errors.Is(err, store.ErrConflict):
		// The lock does the waiting, unless conflicts persist under it.
		if failures > 2 {
			_ = backoff(ctx, min(failures-3, 3))
		}
	case store.IsTransient(err):
		_ = backoff(ctx, failures)
	default:
		return false
	}
	return true
}

// dropAbandoned answers the operations whose callers have given up. One whose write may
// still land stays for a while, so that the caller learns what it holds.
func (w *writer) dropAbandoned(batch []*operation, last error) []*operation {
	return slices.DeleteFunc(batch, func(op *operation) bool {
		if op.ctx.Err() == nil {
			return false
		}
		if op.inDoubt != nil && op.settleBy.IsZero() {
			op.settleBy = time.Now().Add(min(max(w.book.ledger.timeout, minSettleTime), maxSettleTime))
		}
		if time.Now().Before(op.settleBy) {
			return false
		}
		op.done <- w.failure(op, op.ctx.Err(), last)
		return true
	})
}

func (w *writer) failure(op *operation, err, last error) error {
	explained := w.book.ledger.explain(err, last)
	if op.inDoubt == nil {
		return explained
	}
	cause, _ := errors.AsType[*model.Error](explained)
	return model.Errorf(model.ErrUnknownOutcome, "A write of %s was sent, and the store has not said whether it took effect.\n%s\n"+
		"Nothing is handed out twice.", op.subject, cause.Detail).Advise(model.FindOrphans).Because(explained)
}

// whileWanted returns a context that ends once no operation of the batch is waited for.
func whileWanted(batch []*operation) (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wanted atomic.Int32
	wanted.Store(int32(len(batch)))
	leave := func() {
		if wanted.Add(-1) == 0 {
			cancel()
		}
	}
	stops := make([]func() bool, len(batch))
	for i, op := range batch {
		if op.settleBy.IsZero() {
			stops[i] = context.AfterFunc(op.ctx, leave)
		} else {
			stops[i] = time.AfterFunc(time.Until(op.settleBy), leave).Stop
		}
	}
	return ctx, func() {
		for _, stop := range stops {
			stop()
		}
		cancel()
	}
}

// guards are the versions that a transaction was based on.
type guards struct {
	head, pool, catalog store.Version
	swapsCatalog        bool
}

// mayStillLand reports whether a write in doubt could yet be committed on st.
func (g *guards) mayStillLand(st *state) bool {
	return g != nil && g.head == st.headVersion && g.pool == st.poolVersion && (!g.swapsCatalog || g.catalog == st.catalog.Version)
}

// fence makes sure that the transaction writes a guard, so that a late transaction fails.
func (tx *Tx) fence() (err error) {
	tx.edits++
	if tx.headVersion == 0 {
		// The making of a pool has no head to be guarded by.
		tx.newCatalog = &Catalog{}
		tx.newCatalog.record, err = decodeCatalogRecord(tx.catalog)
		tx.newCatalog.record.Revision++
	}
	return err
}

func (w *writer) unlock() {
	if w.mayHoldLock {
		ctx, cancel := context.WithTimeout(context.Background(), unlockTimeout)
		defer cancel()
		w.book.ledger.store.Unlock(ctx, w.book.keys.lock())
		w.mayHoldLock = false
	}
}
