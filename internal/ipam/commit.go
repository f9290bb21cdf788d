package ipam

import (
	"context"
	"errors"
	"time"

	"terraform-provider-ipam/internal/store"
)

// commit sends the draft, which was made on base, and takes its result as the cached state.
func (w *writer) commit(ctx context.Context, d *draft, base *state, batch []*operation) error {
	s, lock := w.ledger.service, w.ledger.keys.lock()
	if base.headVersion == 0 {
		lock = ""
	}
	started, commit := time.Now(), s.store.Commit
	keepsTurn := w.contended && w.eager && lock != "" && d.newCatalog == nil && started.Add(w.roundTrip).Before(w.turnEnds)
	if keepsTurn {
		commit = s.store.Continue
	}
	versions, err := commit(ctx, lock, d.seal())
	if err != nil {
		return w.commitFailed(err, base, batch)
	}
	w.roundTrip, w.mayHoldLock = time.Since(started), w.mayHoldLock && (keepsTurn || lock == "")
	w.keptTurn = keepsTurn
	s.log.Trace("committed", "pool", w.ledger.name, "operations", len(batch), "revision", d.head.Revision, "took", w.roundTrip)
	if d.newCatalog != nil {
		w.cached = nil
		s.remember(d.newCatalog, versions)
		return nil
	}
	after := d.state
	after.headVersion = versions[w.ledger.keys.head()]
	w.cached = &after
	w.ledger.latest.Store(w.cached)
	return nil
}

func (w *writer) commitFailed(err error, base *state, batch []*operation) error {
	s := w.ledger.service
	w.contended = w.contended || errors.Is(err, store.ErrConflict)
	if !store.NothingWritten(err) {
		for _, op := range batch {
			if op.outcome == nil {
				op.doubt = base
			}
		}
	}
	// Guarding a name in another pool takes write rights there. Without them, go on unguarded.
	if denied, ok := errors.AsType[*store.DeniedError](err); ok && len(batch) > 0 && !batch[0].editsPool {
		if pool, inLedger := s.keys.poolOf(denied.Key); inLedger && pool != w.ledger.name {
			if _, known := s.unwritable.LoadOrStore(pool, struct{}{}); !known {
				return errUnconfirmed
			}
		}
	}
	return err
}
