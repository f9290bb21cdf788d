package ipam

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// ledger is a process's handle on one pool.
type ledger struct {
	service *Service
	name    string
	keys    ledgerKeys
	pages   occupancy.Cache
	// latest is the last state seen. It spares decoding, and lets a write skip its read.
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
}

func (s *Service) ledger(name string) *ledger {
	if known, ok := s.ledgers.Load(name); ok {
		return known.(*ledger)
	}
	l := &ledger{service: s, name: name, keys: s.keys.ledger(name)}
	l.writer = writer{ledger: l, arrived: make(chan struct{}, 1)}
	known, _ := s.ledgers.LoadOrStore(name, l)
	return known.(*ledger)
}

// stateQueryLen counts the keys of a state: format, catalog, definition and head.
const stateQueryLen = 4

// stateQuery adds the keys of the state to a query.
func (l *ledger) stateQuery(q store.Query, expectMissing bool) store.Query {
	own := []string{l.service.keys.pool(l.name), l.keys.head()}
	q.Optional = append(slices.Clip(q.Optional), l.service.keys.format())
	if expectMissing {
		q.Optional = append(q.Optional, own...)
	} else {
		q.Keys = append(own, q.Keys...)
	}
	return q
}

func (l *ledger) decodeState(entries store.Entries) (st *state, err error) {
	if err := checkFormat(entries[l.service.keys.format()]); err != nil {
		return nil, err
	}
	definition, headEntry := entries[l.service.keys.pool(l.name)], entries[l.keys.head()]
	st = &state{poolVersion: definition.Version, headVersion: headEntry.Version, catalog: entries[l.service.keys.catalog()]}
	st.poolValue, st.headValue = definition.Value, headEntry.Value
	known := l.latest.Load()
	switch {
	case st.poolVersion == 0:
	case known != nil && known.pool != nil && bytes.Equal(known.poolValue, st.poolValue):
		st.pool = known.pool
	default:
		if st.pool, err = decodePool(definition, l.name); err != nil {
			return nil, err
		}
	}
	switch {
	case st.headVersion == 0 && st.pool != nil:
		return nil, damaged(l.keys.head(), errors.New("it is missing"), remedyRepair)
	case st.headVersion == 0:
	case known != nil && known.headVersion != 0 && bytes.Equal(known.headValue, st.headValue):
		st.head = known.head
	default:
		if st.head, err = decodeHead(headEntry); err != nil {
			return nil, err
		}
	}
	l.latest.Store(st)
	return st, nil
}

// inspect runs look on a view of the pool, again if writers overtook it. It takes no lock.
func (l *ledger) inspect(ctx context.Context, keys []string, look func(*view) error) error {
	// Pages that changed under one attempt are read together with the head in the next.
	var contested []occupancy.PageID
	return l.service.retry(ctx, func(ctx context.Context) error {
		q := store.Query{Keys: keys}
		for _, id := range contested {
			q.Optional = append(q.Optional, l.keys.page(id))
		}
		q = l.stateQuery(q, false)
		entries, err := l.service.store.Read(ctx, q)
		if err != nil {
			return err
		}
		for _, id := range contested {
			l.pages.Add(id, entries[l.keys.page(id)].Value)
		}
		v, err := l.open(ctx, q, entries)
		if err != nil {
			return err
		}
		err = v.diagnose(look(v))
		if errors.Is(err, store.ErrConflict) {
			contested = slices.Concat(v.reads.fetched, contested)
			contested = contested[:min(len(contested), store.MaxOperations-stateQueryLen-len(keys))]
		}
		return err
	})
}
