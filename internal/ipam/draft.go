package ipam

import (
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// draft is a view with the changes of one transaction. A copy of it is a savepoint.
type draft struct {
	view
	// edits counts the changes, so that a caller can tell whether an operation made any.
	edits int
	// retried is set while an operation runs whose earlier attempt may have been committed.
	retried bool
	// usesCatalog makes the transaction depend on the catalog's version.
	usesCatalog bool
	// newCatalog is set by an edit of a pool.
	newCatalog *catalog
	// redefined and removed are set when this pool is the edited one.
	redefined, removed bool
	swept              bool
}

func (d *draft) write(op store.Op) {
	d.writes = append(d.writes, op)
	d.edits++
}

// relyOn makes the transaction depend on the catalog that a decision was made from.
func (d *draft) relyOn(c *catalog) error {
	d.usesCatalog = true
	if d.catalog.Version != c.version {
		return errCatalogMoved
	}
	return nil
}

// putClaim stores a claim and its index entry. before is the record that it replaces, or nil.
func (d *draft) putClaim(before, claim *model.Claim) {
	keys := d.ledger.keys
	d.write(store.Op{Verb: store.Put, Key: keys.claim(claim.ID.Serial()), Value: encode(storedClaim{currentStamp, *claim})})
	index := keys.index(claim)
	if before != nil {
		if keys.index(before) == index {
			return
		}
		d.write(store.Op{Verb: store.Delete, Key: keys.index(before)})
	}
	d.write(store.Op{Verb: store.Put, Key: index, Value: []byte(claim.ID.Serial().String())})
}

// addClaim stores a claim that the pool did not have.
func (d *draft) addClaim(claim *model.Claim) error {
	if d.head.Claims >= model.MaxClaims {
		return model.Errorf(model.ErrLimit, "Pool %q has %d claims, which is the limit.\nRelease some, or add another pool.", d.ledger.name, model.MaxClaims)
	}
	d.head.Claims++
	d.putClaim(nil, claim)
	return nil
}

func (d *draft) deleteClaim(claim *model.Claim) {
	d.head.Claims = max(d.head.Claims-1, 0)
	d.write(store.Op{Verb: store.Delete, Key: d.ledger.keys.claim(claim.ID.Serial())})
	d.write(store.Op{Verb: store.Delete, Key: d.ledger.keys.index(claim)})
}

// hold marks blocks as the claim's. The caller has made sure that no other claim has them.
func (d *draft) hold(claim *model.Claim, blocks []netip.Prefix) error {
	for _, run := range runsOf(claim, blocks) {
		if err := d.taken.Put(run); err != nil {
			return err
		}
		d.edits++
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

// ownRuns returns the parts of within that are marked as the claim's.
func (v *view) ownRuns(id model.ID, within addrs.Set) (runs []occupancy.Run, err error) {
	for _, r := range within {
		err := v.taken.Held(r, func(run occupancy.Run) bool {
			if run.Holder == id.Serial() {
				run.Range = addrs.Overlap(run.Range, r)
				runs = append(runs, run)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// free releases the parts of within that are marked as the claim's, and never another's.
// It returns those that did not fit in this transaction.
func (d *draft) free(id model.ID, within addrs.Set) (rest addrs.Set, err error) {
	const maxPages = 32
	runs, err := d.ownRuns(id, within)
	pagesBefore := d.taken.ChangedPages(d.head.Cursors)
	for i := 0; err == nil && i < len(runs); i++ {
		switch run := runs[i]; {
		case d.taken.ChangedPages(d.head.Cursors)-pagesBefore >= maxPages:
			rest = append(rest, run.Range)
		case run.IsPrefix || d.reuseDelay() > 0:
			err = d.taken.Put(occupancy.Freed(run.Range, d.now))
		default:
			err = d.taken.Clear(run.Range)
		}
		d.edits++
	}
	if err == nil && len(runs) > 0 && !d.swept {
		d.swept = true
		_, err = d.taken.Sweep()
	}
	return rest, err
}

// fits reports whether the draft is within the limits of one transaction.
func (d *draft) fits() bool {
	const guards = 3 // the head, the definition and the catalog
	pages := d.taken.ChangedPages(d.head.Cursors)
	size := maxHeadBytes + pages*occupancy.MaxPageBytes
	for _, op := range d.writes {
		size += len(op.Value)
	}
	return guards+pages+len(d.writes) <= store.MaxOperations && size <= store.MaxBytes
}

// seal ends the draft, and returns its transaction.
func (d *draft) seal() []store.Op {
	keys := d.ledger.service.keys
	var ops []store.Op
	switch {
	case d.newCatalog != nil:
		ops = append(ops, store.Op{Verb: store.Swap, Key: keys.catalog(), Value: encode(d.newCatalog.record), Version: d.catalog.Version})
	case d.usesCatalog && d.catalog.Version != 0:
		ops = append(ops, store.Op{Verb: store.Check, Key: keys.catalog(), Version: d.catalog.Version})
	}
	definition := store.Op{Verb: store.Check, Key: keys.pool(d.ledger.name), Version: d.poolVersion}
	if d.redefined {
		definition.Verb, definition.Value = store.Swap, encode(storedPool{currentStamp, d.pool.Definition})
	}
	if d.redefined || d.poolVersion != 0 {
		ops = append(ops, definition)
	}
	if d.removed {
		return append(ops,
			store.Op{Verb: store.Check, Key: d.ledger.keys.head(), Version: d.headVersion},
			store.Op{Verb: store.Delete, Key: definition.Key},
			store.Op{Verb: store.DeleteTree, Key: string(d.ledger.keys)})
	}
	if d.headVersion == 0 && !d.redefined {
		return ops
	}
	pages := d.ledger.keys.savePages(&d.taken, &d.head)
	swap := d.ledger.keys.swapHead(&d.head, d.headVersion)
	d.headValue = swap.Value
	return slices.Concat(ops, []store.Op{swap}, pages, d.writes)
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
