package ledger

import (
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// Tx is a View with the changes of one transaction. A copy of it is a savepoint.
type Tx struct {
	View
	// op is the operation that is running.
	op *operation
	// edits counts the changes, so that the writer can tell whether an operation made any.
	edits int
	// usesCatalog makes the transaction depend on the catalog's version.
	usesCatalog bool
	// newCatalog is set by an edit of a pool.
	newCatalog *Catalog
	// redefined and removed are set when this pool is the edited one.
	redefined, removed bool
	swept              bool
	// events is the transaction's part of the history, and eventBytes about its stored size.
	events     []model.Event
	eventBytes int
}

// IsRetry reports whether an earlier attempt of the running operation may have been committed.
func (tx *Tx) IsRetry() bool { return tx.op != nil && tx.op.inDoubt != nil }

func (tx *Tx) write(op store.Op) {
	if i := slices.IndexFunc(tx.writes, func(earlier store.Op) bool { return earlier.Key == op.Key && earlier.Verb != store.Check }); i >= 0 && op.Verb != store.Check {
		// A savepoint shares the slice.
		tx.writes = slices.Delete(slices.Clone(tx.writes), i, i+1)
	}
	tx.writes = append(tx.writes, op)
	tx.edits++
}

// RelyOn makes the transaction depend on the catalog that a decision was made from.
func (tx *Tx) RelyOn(c *Catalog) error {
	tx.usesCatalog = true
	if tx.catalog.Version != c.version {
		return ErrCatalogMoved
	}
	return nil
}

// fits reports whether the transaction is within the limits of one transaction.
func (tx *Tx) fits() bool {
	// Those are the head, the definition, the catalog, the history and its pruning.
	const others = 5
	pages := tx.taken.ChangedPages(tx.head.Cursors)
	size := maxHeadBytes + tx.eventBytes + pages*occupancy.MaxPageBytes
	for _, op := range tx.writes {
		size += len(op.Value)
	}
	return others+pages+len(tx.writes) <= store.MaxOperations && size <= store.MaxBytes
}

// seal ends the transaction, and returns its transaction.
func (tx *Tx) seal() []store.Op {
	keys := tx.book.ledger.keys
	var ops []store.Op
	switch {
	case tx.newCatalog != nil:
		ops = append(ops, store.Op{Verb: store.Swap, Key: keys.catalog(), Value: tx.newCatalog.record.encode(), Version: tx.catalog.Version})
	case tx.usesCatalog && tx.catalog.Version != 0:
		ops = append(ops, store.Op{Verb: store.Check, Key: keys.catalog(), Version: tx.catalog.Version})
	}
	definition := store.Op{Verb: store.Check, Key: keys.pool(tx.book.name), Version: tx.poolVersion}
	if tx.redefined {
		definition.Verb, definition.Value = store.Swap, encodePool(&tx.pool.Definition)
	}
	if tx.redefined || tx.poolVersion != 0 {
		ops = append(ops, definition)
	}
	if tx.removed {
		ops = append(ops, store.Op{Verb: store.Delete, Key: definition.Key})
	}
	if tx.headVersion == 0 && !tx.redefined {
		return ops
	}
	pages, history := tx.book.keys.savePages(&tx.taken, &tx.head), tx.sealHistory()
	swap := tx.book.keys.swapHead(&tx.head, tx.headVersion)
	tx.headValue = swap.Value
	return slices.Concat(ops, []store.Op{swap}, pages, tx.writes, history)
}

// swapHead raises the head's revision. Every other write that was based on version now fails.
func (k ledgerKeys) swapHead(h *head, version store.Version) store.Op {
	h.Revision++
	return store.Op{Verb: store.Swap, Key: k.head(), Value: h.encode(), Version: version}
}

// savePages points the head at the edited map, and returns the writes of its pages.
func (k ledgerKeys) savePages(taken *occupancy.Map, h *head) []store.Op {
	root, pages := taken.Save(h.Cursors)
	h.root = root
	ops := make([]store.Op, len(pages))
	for i, page := range pages {
		ops[i] = store.Op{Verb: store.Put, Key: k.page(page.ID), Value: page.Value}
		if page.Value == nil {
			ops[i].Verb = store.Delete
		}
	}
	return ops
}
