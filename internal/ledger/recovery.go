package ledger

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// Mark is the point that the view shows. It is zero if there is no pool.
func (v *View) Mark() model.Mark {
	if v.pool == nil {
		return model.Mark{}
	}
	return model.Mark{UID: v.pool.UID, Epoch: v.head.Epoch, Revision: v.head.Revision}
}

// Knew reports whether the pool of this uid is, or once was, under this name. For no uid, any will do.
func (v *View) Knew(uid string) bool {
	if uid == "" || (v.pool == nil && v.head.Deleted == nil) {
		return v.headVersion != 0
	}
	return uid == v.Mark().UID || slices.Contains(v.head.Former, uid)
}

// Witness takes a mark that a holder remembers. The next write to a pool that is behind it sets the pool recovering.
func (l *Ledger) Witness(mark model.Mark) { l.witnesses.Saw(mark, "A holder's state") }

// WitnessLoss takes the mark of a holder whose address the store has forgotten. However far
// that epoch has come, it is behind.
func (l *Ledger) WitnessLoss(mark model.Mark) {
	mark.Revision = math.MaxUint64
	l.Witness(mark)
}

// Witnesses says which witnesses work for this process.
func (l *Ledger) Witnesses(ctx context.Context) []model.WitnessStatus { return l.witnesses.Status(ctx) }

// consultWitnesses starts a recovery if the pool has gone back in time. Only a head that was
// read after a mark was fetched can be behind it, so the first sight is only a suspicion.
func (w *writer) consultWitnesses(ctx context.Context, tx *Tx) error {
	own := tx.Mark()
	newest, by := w.book.ledger.witnesses.Newest(ctx, own.UID)
	switch {
	case !own.Behind(newest):
		w.suspicion = model.Mark{}
		return ctx.Err()
	case !own.Behind(w.suspicion):
		w.suspicion, w.cached = newest, nil
		return errUnconfirmed
	}
	// Whoever finishes the recovery must get past this epoch, and may not have this witness.
	tx.head.Epoch = newest.Epoch
	switch {
	case newest.Revision == math.MaxUint64:
		tx.StartRecovery("A holder has an address that the store has no record of, and never saw released.")
	case newest.Epoch > own.Epoch:
		tx.StartRecovery(by + " has seen the pool after a later recovery or import, so the store has gone back in time.")
	default:
		tx.StartRecovery(fmt.Sprintf("%s has seen revision %d, and the store was at %d, so it has gone back in time.", by, newest.Revision, own.Revision))
	}
	return nil
}

// StartRecovery sets the pool recovering, unless it is.
func (tx *Tx) StartRecovery(reason string) {
	if tx.head.Recovery != nil {
		return
	}
	x := &tx.head.History
	unknownSince := time.Unix(1, 0).UTC()
	if n := len(x.Segments); n > 0 {
		unknownSince = time.Unix(x.Segments[n-1].Last, 0).UTC()
	}
	tx.startRecovery(reason, unknownSince)
}

func (tx *Tx) startRecovery(reason string, unknownSince time.Time) {
	tx.head.Recovery = &model.Recovery{Since: tx.clock.Store, Reason: reason}
	tx.record(model.Event{Action: model.EventRecoveryStarted, UnknownSince: unknownSince})
	x := &tx.head.History
	x.Span = slices.Clone(x.Span)
	for _, r := range tx.pool.Offered() {
		x.widen(r)
	}
}

// SetRecovering starts a pool's recovery for the given reason, or for none finishes it, under a later epoch.
func (l *Ledger) SetRecovering(ctx context.Context, pool, reason string) error {
	return l.book(pool).submit(ctx, &operation{subject: fmt.Sprintf("pool %q", pool), alone: true, apply: func(tx *Tx) error {
		switch err := tx.CheckUsable(); {
		case err != nil:
			return err
		case reason != "":
			tx.StartRecovery(reason)
		case tx.head.Recovery != nil:
			newest, _ := l.witnesses.Newest(ctx, tx.pool.UID)
			tx.head.Recovery = nil
			tx.head.advanceEpoch(newest.Epoch)
			tx.record(model.Event{Action: model.EventRecoveryFinished})
		}
		return nil
	}})
}

// SetStoreRecovering lets lost pools come back, for the given reason, or for none ends that.
func (l *Ledger) SetStoreRecovering(ctx context.Context, reason string) error {
	return l.retry(ctx, func(ctx context.Context) error {
		c, err := l.loadCatalog(ctx, l.known.Load())
		if err != nil || (c.record.Recovery != nil) == (reason != "") {
			return err
		}
		record := c.record
		if record.Recovery, record.Revision = nil, record.Revision+1; reason != "" {
			record.Recovery = &model.Recovery{Since: l.Clock().Store, Reason: reason}
		}
		if err := l.stampFormat(ctx, c); err != nil {
			return err
		}
		_, err = l.store.Commit(ctx, "", []store.Op{{Verb: store.Swap, Key: l.keys.catalog(), Value: record.encode(), Version: c.version}})
		return err
	})
}
