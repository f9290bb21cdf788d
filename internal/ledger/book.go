package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// book is a process's handle on one pool. Two for one pool are safe, since they act as two processes would.
type book struct {
	ledger *Ledger
	name   string
	keys   ledgerKeys
	// latest is the last state seen. It spares decoding.
	latest atomic.Pointer[state]
	writer writer
}

// state is a pool's definition and head at one moment. A missing one has version 0.
type state struct {
	pool        *model.Pool
	poolVersion store.Version
	head        head
	headVersion store.Version
	catalog     store.Entry
	// The stored bytes show when decoding can be skipped. Versions cannot: a rebuilt Consul repeats them.
	poolValue, headValue []byte
	// quotaCounts holds the keys of quota counts that a writer has seen under this head.
	quotaCounts store.Entries
}

func (l *Ledger) book(name string) *book {
	if known, ok := l.books.Get(name); ok {
		return known
	}
	b := &book{ledger: l, name: name, keys: l.keys.ledger(name)}
	b.writer = writer{book: b, arrived: make(chan struct{}, 1)}
	known, _, _ := l.books.PeekOrAdd(name, b)
	return cmp.Or(known, b)
}

// stateQueryLen counts the keys of a state: format, catalog, definition and head.
const stateQueryLen = 4

// stateQuery adds the keys of the state to a query.
func (b *book) stateQuery(q store.Query) store.Query {
	q.Keys = append([]string{b.ledger.keys.pool(b.name), b.keys.head()}, q.Keys...)
	q.Optional = append(slices.Clip(q.Optional), b.ledger.keys.format())
	return q
}

func (b *book) decodeState(entries store.Entries) (st *state, err error) {
	if err := checkFormat(entries[b.ledger.keys.format()]); err != nil {
		return nil, err
	}
	definition, headEntry := entries[b.ledger.keys.pool(b.name)], entries[b.keys.head()]
	st = &state{poolVersion: definition.Version, headVersion: headEntry.Version, catalog: entries[b.ledger.keys.catalog()]}
	st.poolValue, st.headValue = definition.Value, headEntry.Value
	known := b.latest.Load()
	switch {
	case st.poolVersion == 0:
	case known != nil && known.pool != nil && bytes.Equal(known.poolValue, st.poolValue):
		st.pool = known.pool
	default:
		if st.pool, err = decodePool(definition, b.name); err != nil {
			return nil, err
		}
	}
	switch {
	case st.headVersion == 0 && st.pool != nil:
		return nil, damaged(b.keys.head(), errors.New("it is missing"), model.Repair)
	case st.headVersion == 0:
	case known != nil && known.headVersion != 0 && bytes.Equal(known.headValue, st.headValue):
		st.head = known.head
	default:
		if st.head, err = decodeHead(headEntry); err != nil {
			return nil, err
		}
	}
	if st.pool != nil && st.head.Deleted != nil {
		return nil, damaged(b.keys.head(), errors.New("it is that of a deleted pool"), model.Repair)
	}
	b.latest.Store(st)
	b.ledger.vacancies.note(b.name, &st.head)
	return st, nil
}

// inspect runs look on a view of the pool, again if writers overtook it. It takes no lock.
func (b *book) inspect(ctx context.Context, keys []string, look func(*View) error) error {
	// Pages that changed under one attempt are read together with the head in the next.
	var contested []occupancy.PageID
	return b.ledger.retry(ctx, func(ctx context.Context) error {
		q := store.Query{Keys: keys}
		for _, id := range contested {
			q.Optional = append(q.Optional, b.keys.page(id))
		}
		q = b.stateQuery(q)
		entries, err := b.ledger.store.Read(ctx, q)
		if err != nil {
			return err
		}
		for _, id := range contested {
			b.ledger.pages.For(b.name).Add(id, entries[b.keys.page(id)].Value)
		}
		v, err := b.open(ctx, q, entries)
		if err != nil {
			return err
		}
		b.ledger.witnesses.Saw(v.Mark(), "This process")
		err = v.diagnose(look(v))
		if errors.Is(err, store.ErrConflict) {
			contested = slices.Concat(v.reads.fetched, contested)
			contested = contested[:min(len(contested), store.MaxOperations-stateQueryLen-len(keys))]
		}
		return err
	})
}

// View runs look on a pool as it is at one moment, again if writers overtook it. It takes no
// lock. claims names records that look will want, which are then read in the same request.
func (l *Ledger) View(ctx context.Context, pool string, look func(*View) error, claims ...model.ID) error {
	b, keys := l.book(pool), make([]string, len(claims))
	for i, id := range claims {
		keys[i] = b.keys.claim(id.Serial())
	}
	return b.inspect(ctx, keys, look)
}

var errNeedsMore = errors.New("the head alone does not tell")

// ViewEach is View for many of the catalog's pools, in order. Their heads are read together,
// and most questions need no more. It leaves out a pool that is gone, and names in a
// model.PartialError those that it cannot use.
func (l *Ledger) ViewEach(ctx context.Context, c *Catalog, pools []string, look func(*View) error) error {
	passedOver := model.PartialError{}
	states, _, err := l.heads(ctx, pools, nil)
	err = passedOver.Merge(err)
	for i := 0; err == nil && i < len(pools); i++ {
		name, st := pools[i], states[pools[i]]
		if err = c.entries[name].err; err == nil && st != nil && st.head.Deleted == nil {
			st.pool = c.Pool(name)
			err = look(l.book(name).viewOf(func(store.Query) (store.Entries, error) { return nil, errNeedsMore }, st))
		}
		if errors.Is(err, errNeedsMore) {
			err = l.View(ctx, name, func(v *View) error {
				if v.pool == nil {
					return nil
				}
				return look(v)
			})
		}
		err = passedOver.Absorb(name, err)
	}
	return cmp.Or(err, passedOver.OrNil())
}

// heads reads the heads of pools, along with up to two things that query adds for each. It
// leaves out a pool without a ledger, and names in a model.PartialError those that are closed,
// damaged or newer.
func (l *Ledger) heads(ctx context.Context, pools []string, query func(*store.Query, ledgerKeys)) (map[string]*state, store.Entries, error) {
	ask := func(q *store.Query, pool string) {
		keys := l.keys.ledger(pool)
		if q.Keys = append(q.Keys, keys.head()); query != nil {
			query(q, keys)
		}
	}
	var one store.Query
	ask(&one, "")
	entries, err := readEach(ctx, l, pools, one.Len(), ask)
	states, passedOver := make(map[string]*state, len(pools)), model.PartialError{}
	for i := 0; err == nil && i < len(pools); i++ {
		entry, found := entries[l.keys.ledger(pools[i]).head()]
		st := &state{headVersion: entry.Version}
		if delete(entries, entry.Key); !found {
			// This tells a pool that is gone from one that has lost its head.
			err = l.View(ctx, pools[i], func(*View) error { return nil })
		} else if st.head, err = decodeHead(entry); err == nil {
			if err = st.head.checkOpen(pools[i]); err == nil {
				states[pools[i]] = st
			}
		}
		err = passedOver.Absorb(pools[i], err)
	}
	maps.DeleteFunc(entries, func(key string, _ store.Entry) bool {
		pool, _ := l.keys.poolOf(key)
		return states[pool] == nil || strings.HasSuffix(key, "/")
	})
	return states, entries, cmp.Or(err, passedOver.OrNil())
}
