package ledger

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// View reads one pool from one state, loading pages and claims as they are needed.
type View struct {
	state
	book  *book
	clock model.Clock
	taken occupancy.Map
	reads *reads
	// writes are the changes of a transaction. They hide what was read.
	writes []store.Op
}

// reads is what a view has loaded since its state.
type reads struct {
	read reader
	// values has an entry of version 0 for a key that was found missing.
	values  store.Entries
	fetched []occupancy.PageID
	// moved is set once a read has found another head than the view's.
	moved bool
}

// open returns the view of the entries that q read.
func (b *book) open(ctx context.Context, q store.Query, entries store.Entries) (*View, error) {
	st, err := b.decodeState(entries)
	if err != nil {
		return nil, err
	}
	v := b.viewOf(b.ledger.readerFor(ctx), st)
	v.reads.keep(q, entries)
	return v, nil
}

// reader reads from the store under the context of the call that opened a view.
type reader func(store.Query) (store.Entries, error)

func (l *Ledger) readerFor(ctx context.Context) reader {
	return func(q store.Query) (store.Entries, error) { return l.store.Read(ctx, q) }
}

func (b *book) viewOf(read reader, st *state) *View {
	v := &View{state: *st, book: b, clock: b.ledger.Clock(), reads: &reads{read: read, values: store.Entries{}}}
	v.taken = occupancy.Open(st.head.root, b.ledger.pages.For(b.name), v.fetchPages, v.restedSince(max(v.reuseDelay(), occupancy.MinRest)))
	return v
}

func (r *reads) keep(q store.Query, entries store.Entries) {
	for _, key := range slices.Concat(q.Keys, q.Optional) {
		r.values[key] = entries[key]
	}
}

// fetch reads more keys, along with the head to see whether they still belong to this view.
func (v *View) fetch(q store.Query) (store.Entries, error) {
	q.Optional = append(slices.Clip(q.Optional), v.book.keys.head())
	entries, err := v.reads.read(q)
	if err != nil {
		return nil, err
	}
	v.reads.moved = v.reads.moved || entries[v.book.keys.head()].Version != v.headVersion
	v.reads.keep(q, entries)
	return entries, nil
}

func (v *View) fetchPages(ids []occupancy.PageID) (map[occupancy.PageID][]byte, error) {
	v.reads.fetched = slices.Concat(ids, v.reads.fetched)
	var q store.Query
	for _, id := range ids {
		q.Keys = append(q.Keys, v.book.keys.page(id))
	}
	entries, err := v.fetch(q)
	values := make(map[occupancy.PageID][]byte, len(ids))
	for i, id := range ids {
		if page, ok := entries[q.Keys[i]]; ok {
			values[id] = page.Value
		}
	}
	return values, err
}

// diagnose tells whether a page that did not match was overtaken or is damaged.
func (v *View) diagnose(err error) error {
	mismatch, ok := errors.AsType[*occupancy.MismatchError](err)
	switch {
	case !ok:
		return err
	case v.reads.moved:
		return store.ErrConflict
	}
	return damaged(v.book.keys.page(mismatch.Page), errors.New("it is missing or does not match its checksum"), model.Repair)
}

// get returns a key as the view sees it, and whether it exists.
func (v *View) get(key string) (store.Entry, bool, error) {
	for _, op := range slices.Backward(v.writes) {
		if op.Key == key && op.Verb != store.Check {
			return store.Entry{Key: key, Value: op.Value}, op.Verb != store.Delete, nil
		}
	}
	if entry, isKept := v.quotaCounts[key]; isKept {
		return entry, entry.Version != 0, nil
	}
	if _, loaded := v.reads.values[key]; !loaded {
		if _, err := v.fetch(store.Query{Keys: []string{key}}); err != nil {
			return store.Entry{}, false, err
		}
	}
	entry := v.reads.values[key]
	return entry, entry.Version != 0, nil
}

// Claim returns a stored claim, or nil.
func (v *View) Claim(id model.ID) (*model.Claim, error) {
	entry, found, err := v.get(v.book.keys.claim(id.Serial()))
	if !found {
		return nil, err
	}
	return v.book.keys.decodeClaim(entry, v.book.name)
}

// holder returns the claim that a run names. If its record is missing, only the ID is set.
func (v *View) holder(run occupancy.Run) (*model.Claim, error) {
	claim, err := v.Claim(model.NewID(v.book.name, run.Holder))
	switch {
	case claim != nil || err != nil:
		return claim, err
	case v.reads.moved:
		return nil, store.ErrConflict
	}
	return &model.Claim{ID: model.NewID(v.book.name, run.Holder)}, nil
}

// Conflict returns the first of the blocks of which a claim other than own holds a part, and
// that claim. If its record is missing, only its ID is set.
func (v *View) Conflict(own model.ID, blocks ...netip.Prefix) (netip.Prefix, *model.Claim, error) {
	for _, block := range blocks {
		var found *occupancy.Run
		err := v.taken.Held(netipx.RangeOfPrefix(block), func(run occupancy.Run) bool {
			if own != model.NewID(v.book.name, run.Holder) {
				found = &run
			}
			return found == nil
		})
		if err != nil {
			return block, nil, err
		}
		if found != nil {
			holder, err := v.holder(*found)
			if holder != nil {
				holder = holder.MemberAt(block)
			}
			return block, holder, err
		}
	}
	return netip.Prefix{}, nil, nil
}

// Holds reports whether the whole block is marked as the claim's.
func (v *View) Holds(id model.ID, block netip.Prefix) (bool, error) {
	whole := netipx.RangeOfPrefix(block)
	own, err := v.ownRuns(id, addrs.Set{whole})
	return len(own) == 1 && own[0].Range == whole, err
}

// Pool returns the definition, or nil if there is none.
func (v *View) Pool() *model.Pool { return v.pool }

// Rehearse returns a transaction on the view that is never committed.
func (v *View) Rehearse() *Tx { return &Tx{View: *v} }

// CheckOpen refuses a pool that is being imported or repaired.
func (v *View) CheckOpen() error { return v.head.checkOpen(v.book.name) }

// CheckUsable refuses a pool that is missing or closed.
func (v *View) CheckUsable() error {
	if v.pool == nil {
		return model.PoolNotFound(v.book.name, v.book.ledger.String())
	}
	return v.CheckOpen()
}

func (v *View) reuseDelay() time.Duration {
	if v.pool == nil {
		return 0
	}
	return time.Duration(v.pool.ReuseDelay)
}

// restedSince is the time of the latest release that has rested for the whole of a delay.
// The extra second makes up for the clock's rounding down.
func (v *View) restedSince(delay time.Duration) time.Time {
	if delay == 0 {
		return time.Unix(math.MaxInt64/2, 0)
	}
	return v.clock.Earlier().Add(-delay - time.Second)
}

// ownRuns returns the parts of within that are marked as the claim's.
func (v *View) ownRuns(id model.ID, within addrs.Set) (runs []occupancy.Run, err error) {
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

// Clock is the time at which the view was opened.
func (v *View) Clock() model.Clock { return v.clock }

// Recovery is set while the pool is recovering.
func (v *View) Recovery() *model.Recovery { return v.head.Recovery }

// HasVacancies reports whether the pool has retained or adopted claims.
func (v *View) HasVacancies() bool { return v.head.Vacant > 0 }

// Prefetch reads the records of claims of this pool in few requests.
func (v *View) Prefetch(ids []model.ID) error {
	var q store.Query
	for _, id := range ids {
		q.Optional = append(q.Optional, v.book.keys.claim(id.Serial()))
	}
	for keys := range slices.Chunk(v.reads.lacking(q).Optional, store.MaxOperations-1) {
		if _, err := v.fetch(store.Query{Optional: keys}); err != nil {
			return err
		}
	}
	return nil
}
