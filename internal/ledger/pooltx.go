package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// stampFormat writes the format key of a new store. A token that may only define pools
// goes on without it, since every value names its format too.
func (l *Ledger) stampFormat(ctx context.Context, c *Catalog) error {
	if c.version != 0 {
		return nil
	}
	op := store.Op{Verb: store.Swap, Key: l.keys.format(), Value: []byte(strconv.Itoa(storedFormat))}
	return l.retry(ctx, func(ctx context.Context) error {
		_, err := l.store.Commit(ctx, "", []store.Op{op})
		if _, denied := errors.AsType[*store.DeniedError](err); denied || errors.Is(err, store.ErrConflict) {
			return nil
		}
		return err
	})
}

// PoolTx is the change of one definition.
type PoolTx struct {
	*Tx
	definitions *Catalog
	// host is the transaction that is committed: the parent pool's, or the pool's own.
	host *Tx
}

// EditPool runs an edit of the named pool in one transaction. Making or removing a child pool
// changes its parent's claim too, so that runs among the writes of the parent's pool.
// parent is set to make or change a child, and isNew when the pool is expected not to exist.
func (l *Ledger) EditPool(ctx context.Context, name string, parent model.ID, isNew bool, edit func(*PoolTx) error) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	if err := l.poolEdits.Acquire(ctx, 1); err != nil {
		return l.explain(err, nil)
	}
	defer l.poolEdits.Release(1)
	return l.WithCatalog(ctx, func(c *Catalog) error {
		if err := l.stampFormat(ctx, c); err != nil {
			return err
		}
		host, existing := name, c.Pool(name)
		op := &operation{subject: fmt.Sprintf("pool %q", name), alone: true, apply: func(tx *Tx) error { return tx.editPool(name, c, edit) }}
		switch {
		case existing == nil && !parent.IsZero():
			host = parent.Pool()
		case existing == nil && isNew:
			op.presumed = &state{catalog: store.Entry{Version: c.version}}
		case existing != nil && parent.IsZero() && !isNew:
			host = cmp.Or(existing.Parent.Pool(), name)
		}
		return l.book(host).submit(ctx, op)
	})
}

func (tx *Tx) editPool(name string, c *Catalog, edit func(*PoolTx) error) error {
	if name == tx.book.name {
		return edit(&PoolTx{Tx: tx, definitions: c, host: tx})
	}
	b := tx.book.ledger.book(name)
	entries, err := tx.fetch(b.stateQuery(store.Query{}))
	if err != nil {
		return err
	}
	st, err := b.decodeState(entries)
	if err != nil {
		return err
	}
	child := &Tx{View: *b.viewOf(tx.reads.read, st), op: tx.op}
	if err := child.diagnose(edit(&PoolTx{Tx: child, definitions: c, host: tx})); err != nil || child.edits == 0 {
		return err
	}
	tx.writes = append(slices.Clip(tx.writes), child.seal()...)
	tx.edits++
	return nil
}

// Parent returns the claim that a new child pool names as its parent, or nil, and that claim's pool.
func (tx *PoolTx) Parent(id model.ID) (*model.Claim, *model.Pool, error) {
	if err := cmp.Or(tx.host.RelyOn(tx.definitions), tx.host.CheckUsable()); err != nil {
		return nil, nil, err
	}
	prefix, err := tx.host.Claim(id)
	return prefix, tx.host.pool, err
}

// Define stores a definition, unless it overlaps another pool or strands a claim. isNew tells
// a new pool from one that comes back after its keys were lost.
func (tx *PoolTx) Define(pool *model.Pool, isNew bool) error {
	c, existing := tx.definitions, tx.pool
	if err := cmp.Or(tx.host.RelyOn(c), tx.CheckOpen()); err != nil {
		return err
	}
	var oldQuotas []model.Quota
	if existing != nil {
		oldQuotas, pool.Unknown = existing.Quotas, existing.Unknown
	}
	value := encodePool(&pool.Definition)
	if existing != nil && bytes.Equal(encodePool(&existing.Definition), value) {
		return nil
	}
	hasLedger := tx.headVersion != 0 && tx.head.Deleted == nil
	added := 0
	// A pool whose keys were deleted is still counted, and may come back though others are missing.
	if comesBack := existing == nil && c.isShort() && (!isNew || hasLedger); !comesBack {
		if err := c.CheckListed(); err != nil {
			return err
		}
		if existing == nil {
			added = 1
		}
	}
	if err := cmp.Or(c.CheckReadable(), c.CheckOverlap(pool), tx.checkHeadless(), tx.checkNotStranding(pool)); err != nil {
		return err
	}
	switch {
	case len(value) > model.MaxDefinitionBytes:
		return model.Errorf(model.ErrLimit, "The definition of pool %q takes %d bytes, and the limit is %d.\nSplit it into several pools.", pool.Name, len(value), model.MaxDefinitionBytes)
	case c.record.Pools+added > model.MaxPools:
		return model.Errorf(model.ErrLimit, "The store has %d pools, which is the limit.\nRemove some, or use another key prefix for another address space.", model.MaxPools)
	}
	tx.pool, tx.redefined = pool, true
	tx.host.newCatalog = c.edited(pool.Name, pool, added)
	if hasLedger {
		tx.record(model.Event{Action: model.EventPoolChanged})
	} else {
		tx.head.Deleted, tx.head.Import = nil, ""
		tx.head.advanceEpoch(0)
		tx.record(model.Event{Action: model.EventPoolCreated})
	}
	switch {
	case !hasLedger && !isNew:
		tx.StartRecovery("The pool was lost, and came back without its claims.")
	case existing == nil && c.record.Recovery != nil:
		tx.StartRecovery(c.record.Recovery.Reason)
	}
	if err := tx.recount(tx.op.ctx, oldQuotas, pool.Quotas); err != nil {
		return err
	}
	return tx.listChildren(pool.Parent)
}

// Remove deletes the pool, unless it holds a claim. One that is gone is left as it is.
func (tx *PoolTx) Remove() error {
	isGone := tx.pool == nil && (tx.headVersion == 0 || tx.head.Deleted != nil)
	if isGone && tx.IsRetry() {
		return nil
	}
	if err := tx.host.RelyOn(tx.definitions); err != nil || (isGone && (!tx.definitions.isShort() || tx.headVersion != 0)) {
		return err
	}
	if err := cmp.Or(tx.CheckOpen(), tx.checkNotStranding(nil)); err != nil {
		return err
	}
	// Without a head there is nothing to remove but the count: any claims left are for Check.
	if !isGone {
		tx.leaveHistory()
	}
	tx.edits++
	tx.host.newCatalog = tx.definitions.edited(tx.book.name, nil, -1)
	if tx.pool == nil {
		return nil
	}
	return tx.listChildren(tx.pool.Parent)
}

// listChildren brings a parent's list of child pools up to date with the edit.
func (tx *PoolTx) listChildren(parent model.ID) error {
	if parent.Pool() != tx.host.book.name {
		return nil
	}
	prefix, err := tx.host.Claim(parent)
	if prefix == nil {
		return err
	}
	prefix.Children = slices.DeleteFunc(prefix.Children, func(child string) bool { return child == tx.book.name })
	if tx.redefined {
		prefix.Children = append(prefix.Children, tx.book.name)
		slices.Sort(prefix.Children)
	}
	return tx.host.Put(prefix, prefix)
}

// leaveHistory empties the ledger but for its history, and a head that says whose that is.
func (tx *PoolTx) leaveHistory() {
	const maxFormer = 32
	old, keep, keys := tx.head, model.DefaultKeepHistory, tx.book.keys
	tx.head = head{Revision: old.Revision, Epoch: old.Epoch, History: old.History, Former: old.Former, unknown: old.unknown}
	if tx.pool != nil {
		keep = cmp.Or(tx.pool.KeepHistory, keep)
		tx.head.Former = append(slices.Clip(old.Former[max(len(old.Former)-maxFormer+1, 0):]), tx.pool.UID)
	}
	tx.head.Deleted = &deletion{Expires: tx.clock.Later().Add(time.Duration(keep))}
	tx.taken, tx.removed = occupancy.Open(occupancy.Root{}, &occupancy.Cache{}, nil, time.Time{}), true
	for _, tree := range []string{keys.claims(), keys.owners(), keys.pages(), keys.retained(), keys.quotas()} {
		tx.write(store.Op{Verb: store.DeleteTree, Key: tree})
	}
	tx.write(store.Op{Verb: store.Delete, Key: keys.lock()})
	tx.record(model.Event{Action: model.EventPoolDeleted})
}

// StoreRecovery is set while lost pools may come back.
func (tx *PoolTx) StoreRecovery() *model.Recovery { return tx.definitions.Recovery() }
