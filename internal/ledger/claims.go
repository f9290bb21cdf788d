package ledger

import (
	"context"
	"fmt"
	"strings"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// heads reads the heads of open pools, along with what query adds for each. A pool that has
// just been deleted is left out.
func (l *Ledger) heads(ctx context.Context, pools []string, query func(*store.Query, ledgerKeys)) (map[string]*state, store.Entries, error) {
	entries, err := readEach(ctx, l, pools, 2, func(q *store.Query, pool string) {
		keys := l.keys.ledger(pool)
		q.Keys = append(q.Keys, keys.head())
		if query != nil {
			query(q, keys)
		}
	})
	states := make(map[string]*state, len(pools))
	for i := 0; err == nil && i < len(pools); i++ {
		entry, found := entries[l.keys.ledger(pools[i]).head()]
		if !found {
			// This tells a deleted pool from one that has lost its head.
			err = l.book(pools[i]).inspect(ctx, nil, func(*View) error { return nil })
			continue
		}
		st := &state{headVersion: entry.Version}
		if st.head, err = decodeHead(entry); err == nil {
			states[pools[i]], err = st, st.head.checkOpen(pools[i])
		}
		delete(entries, entry.Key)
	}
	return states, entries, err
}

func (l *Ledger) claimsOfOwner(ctx context.Context, pools []string, owner, name string, matches func(*model.Claim) bool) ([]model.Claim, error) {
	_, index, err := l.heads(ctx, pools, func(q *store.Query, keys ledgerKeys) {
		if name != "" {
			q.Trees = append(q.Trees, keys.name(owner, name))
		} else {
			q.Trees = append(q.Trees, keys.owner(owner))
		}
	})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, entry := range index {
		id, err := l.keys.decodeIndex(entry)
		if err != nil {
			return nil, err
		}
		keys = append(keys, l.keys.ledger(id.Pool()).claim(id.Serial()))
	}
	records, err := readEach(ctx, l, keys, 1, func(q *store.Query, key string) { q.Keys = append(q.Keys, key) })
	if err != nil {
		return nil, err
	}
	return l.decodeClaims(records, matches)
}

func (l *Ledger) decodeClaims(records store.Entries, matches func(*model.Claim) bool) (claims []model.Claim, err error) {
	for key, entry := range records {
		pool, _ := l.keys.poolOf(key)
		claim, err := l.keys.ledger(pool).decodeClaim(entry, pool)
		if err != nil {
			return nil, err
		}
		if matches(claim) {
			claims = append(claims, *claim)
		}
	}
	return claims, nil
}

// claimsOfPools reads small pools many to a request, and streams the large ones.
func (l *Ledger) claimsOfPools(ctx context.Context, pools []string, matches func(*model.Claim) bool) ([]model.Claim, error) {
	const smallPool = 200
	states, _, err := l.heads(ctx, pools, nil)
	if err != nil {
		return nil, err
	}
	var (
		claims []model.Claim
		small  []string
	)
	for _, pool := range pools {
		switch st := states[pool]; {
		case st == nil:
		case st.head.Claims <= smallPool:
			small = append(small, pool)
		default:
			found, err := l.scanClaims(ctx, pool, matches)
			if err != nil {
				return nil, err
			}
			if claims == nil {
				claims = found
			} else {
				claims = append(claims, found...)
			}
		}
	}
	states, records, err := l.heads(ctx, small, func(q *store.Query, keys ledgerKeys) { q.Trees = append(q.Trees, keys.claims()) })
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for key := range records {
		pool, _ := l.keys.poolOf(key)
		if seen[pool]++; strings.HasSuffix(key, "/") {
			seen[pool]--
			delete(records, key)
		}
	}
	for pool, st := range states {
		if err := l.checkCount(pool, &st.head, seen[pool]); err != nil {
			return nil, err
		}
	}
	found, err := l.decodeClaims(records, matches)
	return append(claims, found...), err
}

// scanClaims returns the claims of one pool, from one moment.
func (l *Ledger) scanClaims(ctx context.Context, pool string, matches func(*model.Claim) bool) (claims []model.Claim, err error) {
	_, err = l.Scan(ctx, pool, func(count int) { claims = make([]model.Claim, 0, count) }, func(c *model.Claim) {
		if matches(c) {
			claims = append(claims, *c)
		}
	})
	return claims, err
}

// Scan visits the claims of one pool as they were at one moment, and returns the pool
// as it was defined then. start is called, with about their number, before each attempt.
func (l *Ledger) Scan(ctx context.Context, pool string, start func(count int), visit func(*model.Claim)) (definition *model.Pool, err error) {
	b := l.book(pool)
	err = b.inspect(ctx, nil, func(v *View) error {
		if err := v.CheckUsable(); err != nil {
			return err
		}
		start(v.head.Claims)
		seen := 0
		err := l.store.Scan(ctx, b.keys.claims(), func(e store.Entry) error {
			if e.Key == b.keys.claims() {
				return nil
			}
			claim, err := b.keys.decodeClaim(e, pool)
			if seen++; err == nil {
				visit(claim)
			}
			return err
		})
		if err != nil {
			return err
		}
		after, err := v.fetch(store.Query{Keys: []string{l.keys.pool(pool)}})
		switch definition = v.pool; {
		case err != nil:
			return err
		case after[l.keys.pool(pool)].Version != v.poolVersion:
			return store.ErrConflict
		case v.reads.moved:
			return nil
		}
		return l.checkCount(pool, &v.head, seen)
	})
	return definition, err
}

// checkCount refuses a listing that ACLs or a hand edit have cut short.
func (l *Ledger) checkCount(pool string, h *head, seen int) error {
	if seen >= h.Claims {
		return nil
	}
	return damaged(l.keys.ledger(pool).head(), fmt.Errorf("it counts %d claims, but only %d can be seen", h.Claims, seen),
		model.AllowReading, string(l.keys))
}

// Claims returns the claims of the pools that keep selects, in no order. owner and name, if
// set, narrow what is read, so that the work does not grow with the claims of others.
func (l *Ledger) Claims(ctx context.Context, pools []string, owner, name string, keep func(*model.Claim) bool) ([]model.Claim, error) {
	if owner != "" {
		return l.claimsOfOwner(ctx, pools, owner, name, keep)
	}
	return l.claimsOfPools(ctx, pools, keep)
}
