package ipam

import (
	"context"
	"errors"
	"math"
	"net/netip"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// prefixRest is how long a freed prefix is picked only when no other fits.
const prefixRest = 10 * time.Minute

// view reads one pool from one state, loading pages and claims as they are needed.
type view struct {
	state
	ledger *ledger
	now    time.Time
	taken  occupancy.Map
	reads  *reads
	// writes are the changes of a draft. They hide what was read.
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
func (l *ledger) open(ctx context.Context, q store.Query, entries store.Entries) (*view, error) {
	st, err := l.decodeState(entries)
	if err != nil {
		return nil, err
	}
	v := l.viewOf(l.service.readerFor(ctx), st)
	v.reads.keep(q, entries)
	return v, nil
}

// reader reads from the store under the context of the call that opened a view.
type reader func(store.Query) (store.Entries, error)

func (s *Service) readerFor(ctx context.Context) reader {
	return func(q store.Query) (store.Entries, error) { return s.store.Read(ctx, q) }
}

func (l *ledger) viewOf(read reader, st *state) *view {
	v := &view{state: *st, ledger: l, now: l.service.Now(), reads: &reads{read: read, values: store.Entries{}}}
	v.taken = occupancy.Open(st.head.root, &l.pages, v.fetchPages, v.restedSince(max(v.reuseDelay(), prefixRest)))
	return v
}

var errNeedsPages = errors.New("the head alone does not tell")

// glance returns a view of a head that was read among many. It reads nothing more, and fails
// with errNeedsPages where it would have to.
func (l *ledger) glance(st *state, pool *model.Pool) *view {
	st.pool = pool
	return l.viewOf(func(store.Query) (store.Entries, error) { return nil, errNeedsPages }, st)
}

func (r *reads) keep(q store.Query, entries store.Entries) {
	for _, key := range slices.Concat(q.Keys, q.Optional) {
		r.values[key] = entries[key]
	}
}

// fetch reads more keys, along with the head to see whether they still belong to this view.
func (v *view) fetch(q store.Query) (store.Entries, error) {
	q.Optional = append(slices.Clip(q.Optional), v.ledger.keys.head())
	entries, err := v.reads.read(q)
	if err != nil {
		return nil, err
	}
	v.reads.moved = v.reads.moved || entries[v.ledger.keys.head()].Version != v.headVersion
	v.reads.keep(q, entries)
	return entries, nil
}

func (v *view) fetchPages(ids []occupancy.PageID) (map[occupancy.PageID][]byte, error) {
	v.reads.fetched = slices.Concat(ids, v.reads.fetched)
	var q store.Query
	for _, id := range ids {
		q.Keys = append(q.Keys, v.ledger.keys.page(id))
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
func (v *view) diagnose(err error) error {
	mismatch, ok := errors.AsType[*occupancy.MismatchError](err)
	switch {
	case !ok:
		return err
	case v.reads.moved:
		return store.ErrConflict
	}
	return damaged(v.ledger.keys.page(mismatch.Page), errors.New("it is missing or does not match its checksum"), remedyRepair)
}

// get returns a key as the view sees it, and whether it exists.
func (v *view) get(key string) (store.Entry, bool, error) {
	for _, op := range slices.Backward(v.writes) {
		if op.Key == key && op.Verb != store.Check {
			return store.Entry{Key: key, Value: op.Value}, op.Verb != store.Delete, nil
		}
	}
	if _, loaded := v.reads.values[key]; !loaded {
		if _, err := v.fetch(store.Query{Keys: []string{key}}); err != nil {
			return store.Entry{}, false, err
		}
	}
	entry := v.reads.values[key]
	return entry, entry.Version != 0, nil
}

// claim returns a stored claim, or nil.
func (v *view) claim(serial model.Serial) (*model.Claim, error) {
	entry, found, err := v.get(v.ledger.keys.claim(serial))
	if !found {
		return nil, err
	}
	return v.ledger.keys.decodeClaim(entry, v.ledger.name)
}

// holder returns the claim that a run names. If its record is missing, only the ID is set.
func (v *view) holder(run occupancy.Run) (*model.Claim, error) {
	claim, err := v.claim(run.Holder)
	switch {
	case claim != nil || err != nil:
		return claim, err
	case v.reads.moved:
		return nil, store.ErrConflict
	}
	return &model.Claim{ID: model.NewID(v.ledger.name, run.Holder)}, nil
}

// rival returns a claim other than own that holds a part of the block, or nil.
func (v *view) rival(block netip.Prefix, own model.ID) (*model.Claim, error) {
	var found *occupancy.Run
	err := v.taken.Held(netipx.RangeOfPrefix(block), func(run occupancy.Run) bool {
		if own != (model.NewID(v.ledger.name, run.Holder)) {
			found = &run
		}
		return found == nil
	})
	if found == nil {
		return nil, err
	}
	return v.holder(*found)
}

// checkUsable refuses a pool that is missing or closed.
func (v *view) checkUsable() error {
	if v.pool == nil {
		return v.ledger.service.poolNotFound(v.ledger.name)
	}
	return v.head.checkOpen(v.ledger.name)
}

func (v *view) reuseDelay() time.Duration {
	if v.pool == nil {
		return 0
	}
	return time.Duration(v.pool.ReuseDelay)
}

// restedSince is the time of the latest release that has rested for the whole of a delay.
// The extra second makes up for the clock's rounding down.
func (v *view) restedSince(delay time.Duration) time.Time {
	if delay == 0 {
		return time.Unix(math.MaxInt64/2, 0)
	}
	return v.now.Add(-delay - time.Second)
}
