package ledger

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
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
}

// isRetry reports whether an earlier attempt of the running operation may have been committed.
func (tx *Tx) isRetry() bool { return tx.op != nil && tx.op.inDoubt != nil }

func (tx *Tx) write(op store.Op) {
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

// Put stores a claim and its index entry. before is the record that it replaces, or nil.
func (tx *Tx) Put(before, claim *model.Claim) {
	keys := tx.book.keys
	tx.write(store.Op{Verb: store.Put, Key: keys.claim(claim.ID.Serial()), Value: encode(storedClaim{currentStamp, *claim})})
	index := keys.index(claim)
	if before != nil {
		if keys.index(before) == index {
			return
		}
		tx.write(store.Op{Verb: store.Delete, Key: keys.index(before)})
	}
	tx.write(store.Op{Verb: store.Put, Key: index, Value: []byte(claim.ID.Serial().String())})
}

// Add stores a claim that the pool did not have.
func (tx *Tx) Add(claim *model.Claim) error {
	if tx.head.Claims >= model.MaxClaims {
		return model.Errorf(model.ErrLimit, "Pool %q has %d claims, which is the limit.\nRelease some, or add another pool.", tx.book.name, model.MaxClaims)
	}
	tx.head.Claims++
	tx.Put(nil, claim)
	return nil
}

// Delete removes a claim's record.
func (tx *Tx) Delete(claim *model.Claim) {
	tx.head.Claims = max(tx.head.Claims-1, 0)
	tx.write(store.Op{Verb: store.Delete, Key: tx.book.keys.claim(claim.ID.Serial())})
	tx.write(store.Op{Verb: store.Delete, Key: tx.book.keys.index(claim)})
}

// Hold marks blocks as the claim's. The caller has made sure that no other claim has them.
func (tx *Tx) Hold(claim *model.Claim, blocks []netip.Prefix) error {
	for _, run := range runsOf(claim, blocks) {
		if err := tx.taken.Put(run); err != nil {
			return err
		}
		tx.edits++
	}
	return nil
}

func runsOf(claim *model.Claim, blocks []netip.Prefix) []occupancy.Run {
	var ranges addrs.Set
	if len(blocks) == 1 {
		ranges = addrs.Set{netipx.RangeOfPrefix(blocks[0])}
	} else {
		ranges = addrs.SetOfPrefixes(blocks...)
	}
	runs := make([]occupancy.Run, len(ranges))
	for i, r := range ranges {
		runs[i] = occupancy.Run{Range: r, Holder: claim.ID.Serial(), IsPrefix: claim.Kind == model.KindPrefix}
	}
	return runs
}

// Free releases the parts of the blocks that are marked as the claim's, and never another's.
// Update frees what does not fit in this transaction in further ones.
func (tx *Tx) Free(id model.ID, blocks []netip.Prefix) error {
	return tx.free(id, addrs.SetOfPrefixes(blocks...))
}

// FreeUnrecorded frees what is still marked as a claim's after its key was deleted by hand.
func (tx *Tx) FreeUnrecorded(remembered *model.Claim) error {
	before := tx.edits
	err := tx.Free(remembered.ID, remembered.Blocks)
	if tx.edits > before && !tx.isRetry() {
		tx.Delete(remembered)
	}
	return err
}

func (tx *Tx) free(id model.ID, within addrs.Set) error {
	const maxPages = 32
	runs, err := tx.ownRuns(id, within)
	pagesBefore := tx.taken.ChangedPages(tx.head.Cursors)
	for i := 0; err == nil && i < len(runs); i++ {
		switch run := runs[i]; {
		case tx.op != nil && tx.taken.ChangedPages(tx.head.Cursors)-pagesBefore >= maxPages:
			tx.op.unfreed[id] = append(tx.op.unfreed[id], run.Range)
		case run.IsPrefix || tx.reuseDelay() > 0:
			err = tx.taken.Put(occupancy.Freed(run.Range, tx.now))
		default:
			err = tx.taken.Clear(run.Range)
		}
		tx.edits++
	}
	if err == nil && len(runs) > 0 && !tx.swept {
		tx.swept = true
		_, err = tx.taken.Sweep()
	}
	return err
}

// fits reports whether the transaction is within the limits of one transaction.
func (tx *Tx) fits() bool {
	const guards = 3 // the head, the definition and the catalog
	pages := tx.taken.ChangedPages(tx.head.Cursors)
	size := maxHeadBytes + pages*occupancy.MaxPageBytes
	for _, op := range tx.writes {
		size += len(op.Value)
	}
	return guards+pages+len(tx.writes) <= store.MaxOperations && size <= store.MaxBytes
}

// seal ends the transaction, and returns its transaction.
func (tx *Tx) seal() []store.Op {
	keys := tx.book.ledger.keys
	var ops []store.Op
	switch {
	case tx.newCatalog != nil:
		ops = append(ops, store.Op{Verb: store.Swap, Key: keys.catalog(), Value: encode(tx.newCatalog.record), Version: tx.catalog.Version})
	case tx.usesCatalog && tx.catalog.Version != 0:
		ops = append(ops, store.Op{Verb: store.Check, Key: keys.catalog(), Version: tx.catalog.Version})
	}
	definition := store.Op{Verb: store.Check, Key: keys.pool(tx.book.name), Version: tx.poolVersion}
	if tx.redefined {
		definition.Verb, definition.Value = store.Swap, encode(storedPool{currentStamp, tx.pool.Definition})
	}
	if tx.redefined || tx.poolVersion != 0 {
		ops = append(ops, definition)
	}
	if tx.removed {
		return append(ops,
			store.Op{Verb: store.Check, Key: tx.book.keys.head(), Version: tx.headVersion},
			store.Op{Verb: store.Delete, Key: definition.Key},
			store.Op{Verb: store.DeleteTree, Key: string(tx.book.keys)})
	}
	if tx.headVersion == 0 && !tx.redefined {
		return ops
	}
	pages := tx.book.keys.savePages(&tx.taken, &tx.head)
	swap := tx.book.keys.swapHead(&tx.head, tx.headVersion)
	tx.headValue = swap.Value
	return slices.Concat(ops, []store.Op{swap}, pages, tx.writes)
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
