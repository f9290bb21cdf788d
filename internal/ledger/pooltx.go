package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// checkHeadless refuses to start an empty head over claims that have lost theirs. Those have
// lost their definition too, so a catalog that misses none spares the read.
func (tx *PoolTx) checkHeadless() error {
	if tx.headVersion != 0 || (tx.definitions.version != 0 && !tx.definitions.isShort()) {
		return nil
	}
	entries, err := tx.fetch(store.Query{Trees: []string{tx.book.keys.claims()}})
	if len(entries) > 0 && !tx.reads.moved {
		return damaged(tx.book.keys.head(), errors.New("it is missing, though the pool has claims"), model.Repair)
	}
	return err
}

// checkNotStranding refuses to leave a held address outside the pool. A nil pool offers nothing.
func (tx *PoolTx) checkNotStranding(pool *model.Pool) error {
	const named = 5
	offer, action := &model.Pool{}, "Destroying"
	if pool != nil {
		offer, action = pool, "This change to"
	}
	var stranded []occupancy.Run
	for _, outside := range (addrs.Set{addrs.IPv4.Space(), addrs.IPv6.Space()}).Minus(offer.Singles()) {
		err := tx.taken.Held(outside, func(run occupancy.Run) bool {
			isNamed := slices.ContainsFunc(stranded, func(r occupancy.Run) bool { return r.Holder == run.Holder })
			if !isNamed && (!run.IsPrefix || !offer.Offered().Covers(run.Range)) {
				if !run.IsPrefix {
					run.Range = addrs.Overlap(run.Range, outside)
				}
				stranded = append(stranded, run)
			}
			return len(stranded) <= named
		})
		if err != nil {
			return err
		}
	}
	if len(stranded) == 0 {
		return nil
	}
	var holders string
	for _, run := range stranded[:min(len(stranded), named)] {
		holder, err := tx.holder(run)
		if err != nil {
			return err
		}
		holders += fmt.Sprintf("  %s: %s\n", formatRun(run.Range, run.IsPrefix), holder.Describe())
	}
	if len(stranded) > named {
		holders += "  and more\n"
	}
	return model.Errorf(model.ErrStranded, "%s pool %q would strand addresses that are held:\n%s",
		action, tx.book.name, strings.TrimSuffix(holders, "\n")).Advise(model.ReleaseStranded, tx.book.name)
}

func formatRun(r netipx.IPRange, isPrefix bool) string {
	return addrs.Entry{Range: r, IsCIDR: isPrefix}.String()
}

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
	for _, op := range child.seal() {
		tx.write(op)
	}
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
	value := encode(pool.Definition)
	if existing != nil && bytes.Equal(encode(existing.Definition), value) {
		return nil
	}
	added := 0
	// A pool whose keys were deleted is still counted, and may come back though others are missing.
	if comesBack := existing == nil && c.isShort() && (!isNew || tx.headVersion != 0); !comesBack {
		if err := c.CheckListed(); err != nil {
			return err
		}
		if existing == nil {
			added = 1
		}
	}
	if err := cmp.Or(c.checkReadable(), c.CheckOverlap(pool), tx.checkHeadless(), tx.checkNotStranding(pool)); err != nil {
		return err
	}
	switch {
	case len(value) > model.MaxDefinitionBytes:
		return model.Errorf(model.ErrLimit, "The definition of pool %q takes %d bytes, and the limit is %d.\nSplit it into several pools.", pool.Name, len(value), model.MaxDefinitionBytes)
	case c.record.Pools+added > model.MaxPools:
		return model.Errorf(model.ErrLimit, "The store has %d pools, which is the limit.\nRemove some, or use another key prefix for another address space.", model.MaxPools)
	}
	tx.pool, tx.redefined = pool, true
	tx.edits++
	tx.host.newCatalog = c.edited(pool.Name, pool, added)
	return tx.listChildren(pool.Parent)
}

// Remove deletes the pool, unless it holds a claim. One that is gone is left as it is.
func (tx *PoolTx) Remove() error {
	isGone := tx.pool == nil && tx.headVersion == 0
	if isGone && tx.isRetry() {
		return nil
	}
	if err := tx.host.RelyOn(tx.definitions); err != nil || (isGone && !tx.definitions.isShort()) {
		return err
	}
	if err := cmp.Or(tx.CheckOpen(), tx.checkNotStranding(nil)); err != nil {
		return err
	}
	// Without a head there is nothing to remove but the count: any claims left are for Check.
	tx.removed = !isGone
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
	tx.host.Put(prefix, prefix)
	return nil
}
