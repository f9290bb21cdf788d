package ledger

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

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
		err := b.scanClaims(ctx, func(claim *model.Claim) {
			seen++
			visit(claim)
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
// set, narrow what is read, so that the work does not grow with the claims of others; all the
// owner's groups are read for any name. A model.PartialError names the pools that are left out.
func (l *Ledger) Claims(ctx context.Context, pools []string, owner, name string, keep func(*model.Claim) bool) ([]model.Claim, error) {
	c := &collector{ledger: l, keep: keep, passedOver: model.PartialError{}}
	var err error
	if owner != "" {
		err = c.addOwner(ctx, pools, owner, name)
	} else {
		err = c.addPools(ctx, pools)
	}
	return c.result(err)
}

// Lookup returns those of the claims that exist, from any number of pools.
func (l *Ledger) Lookup(ctx context.Context, ids []model.ID) ([]model.Claim, error) {
	c := &collector{ledger: l, keep: func(*model.Claim) bool { return true }, passedOver: model.PartialError{}}
	records, err := readEach(ctx, l, ids, 1, func(q *store.Query, id model.ID) {
		q.Optional = append(q.Optional, l.keys.ledger(id.Pool()).claim(id.Serial()))
	})
	c.add(records)
	return c.result(err)
}

// collector gathers claims from many pools.
type collector struct {
	ledger     *Ledger
	keep       func(*model.Claim) bool
	claims     []model.Claim
	passedOver model.PartialError
}

func (c *collector) result(err error) ([]model.Claim, error) {
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(c.claims, func(claim model.Claim) bool { return c.passedOver[claim.ID.Pool()] != nil }), c.passedOver.OrNil()
}

func (c *collector) add(records store.Entries) {
	for key, entry := range records {
		pool, _ := c.ledger.keys.poolOf(key)
		if claim, err := c.ledger.keys.ledger(pool).decodeClaim(entry, pool); err != nil {
			c.passedOver[pool] = err
		} else if c.keep(claim) {
			c.claims = append(c.claims, *claim)
		}
	}
}

func (c *collector) addOwner(ctx context.Context, pools []string, owner, name string) error {
	l := c.ledger
	_, index, err := l.heads(ctx, pools, func(q *store.Query, keys ledgerKeys) {
		if name != "" {
			q.Trees = append(q.Trees, keys.name(owner, name), keys.groups(owner))
		} else {
			q.Trees = append(q.Trees, keys.owner(owner))
		}
	})
	if err := c.passedOver.Merge(err); err != nil {
		return err
	}
	var keys []string
	for key, entry := range index {
		if id, err := l.keys.decodeIndex(entry); err != nil {
			pool, _ := l.keys.poolOf(key)
			c.passedOver[pool] = err
		} else {
			keys = append(keys, l.keys.ledger(id.Pool()).claim(id.Serial()))
		}
	}
	records, err := readEach(ctx, l, keys, 1, func(q *store.Query, key string) { q.Keys = append(q.Keys, key) })
	c.add(records)
	return err
}

// addPools streams the large pools, and reads the small ones many to a request.
func (c *collector) addPools(ctx context.Context, pools []string) error {
	const smallPool, poolsAtOnce = 200, 124
	states, _, err := c.ledger.heads(ctx, pools, nil)
	err = c.passedOver.Merge(err)
	var small []string
	for i := 0; err == nil && i < len(pools); i++ {
		switch st := states[pools[i]]; {
		case st == nil || st.head.Deleted != nil:
		case st.head.Claims <= smallPool:
			small = append(small, pools[i])
		default:
			err = c.passedOver.Absorb(pools[i], c.addLarge(ctx, pools[i]))
		}
	}
	for some := range slices.Chunk(small, poolsAtOnce) {
		if err == nil {
			err = c.addSmall(ctx, some)
		}
	}
	return err
}

func (c *collector) addLarge(ctx context.Context, pool string) error {
	before := len(c.claims)
	_, err := c.ledger.Scan(ctx, pool, func(count int) { c.claims = slices.Grow(c.claims[:before], count) }, func(claim *model.Claim) {
		if c.keep(claim) {
			c.claims = append(c.claims, *claim)
		}
	})
	return err
}

func (c *collector) addSmall(ctx context.Context, pools []string) error {
	l := c.ledger
	states, records, err := l.heads(ctx, pools, func(q *store.Query, keys ledgerKeys) { q.Trees = append(q.Trees, keys.claims()) })
	seen := map[string]int{}
	for key := range records {
		pool, _ := l.keys.poolOf(key)
		seen[pool]++
	}
	for pool, st := range states {
		if err := l.checkCount(pool, &st.head, seen[pool]); err != nil {
			c.passedOver[pool] = err
		}
	}
	c.add(records)
	return c.passedOver.Merge(err)
}

func (b *book) scanClaims(ctx context.Context, visit func(*model.Claim)) error {
	return b.ledger.store.Scan(ctx, b.keys.claims(), func(e store.Entry) error {
		if e.Key == b.keys.claims() {
			return nil
		}
		claim, err := b.keys.decodeClaim(e, b.name)
		if err == nil {
			visit(claim)
		}
		return err
	})
}
