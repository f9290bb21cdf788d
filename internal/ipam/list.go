package ipam

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// List returns the selected claims, by name and then address. With an owner, its work does
// not grow with the claims of others.
func (s *Service) List(ctx context.Context, f model.Filter) ([]model.Claim, error) {
	f.Owner, f.Name, f.Labels = model.Normalize(f.Owner), model.Normalize(f.Name), f.Labels.Normalized()
	if err := cmp.Or(model.CheckText("owner", f.Owner), model.CheckText("name", f.Name), f.Labels.Check("labels")); err != nil {
		return nil, err
	}
	pools, err := s.poolsOf(ctx, f.Pool)
	if err != nil {
		return nil, err
	}
	matches := func(c *model.Claim) bool {
		return (f.Owner == "" || c.Owner == f.Owner) && (f.Name == "" || c.Name == f.Name) && (f.Kind == "" || c.Kind == f.Kind) &&
			c.Labels.Has(f.Labels) && (!f.Expired || c.Status(s.Now()) == model.StatusExpired)
	}
	var claims []model.Claim
	if f.Owner != "" {
		claims, err = s.claimsOfOwner(ctx, pools, f, matches)
	} else {
		claims, err = s.claimsOfPools(ctx, pools, matches)
	}
	if err != nil {
		return nil, err
	}
	slices.SortFunc(claims, func(a, b model.Claim) int {
		if byName := cmp.Compare(a.Name, b.Name); byName != 0 {
			return byName
		}
		return model.CompareAddresses(&a, &b)
	})
	return claims, nil
}

// poolsOf returns the one named pool, which must exist, or else all.
func (s *Service) poolsOf(ctx context.Context, name string) ([]string, error) {
	if name != "" {
		_, err := s.Pool(ctx, name)
		return []string{name}, err
	}
	c, err := s.currentCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return c.names(), c.checkListed()
}

// heads reads the heads of open pools, along with what query adds for each. A pool that has
// just been deleted is left out.
func (s *Service) heads(ctx context.Context, pools []string, query func(*store.Query, ledgerKeys)) (map[string]*state, store.Entries, error) {
	entries, err := readEach(ctx, s, pools, 2, func(q *store.Query, pool string) {
		keys := s.keys.ledger(pool)
		q.Keys = append(q.Keys, keys.head())
		if query != nil {
			query(q, keys)
		}
	})
	states := make(map[string]*state, len(pools))
	for i := 0; err == nil && i < len(pools); i++ {
		entry, found := entries[s.keys.ledger(pools[i]).head()]
		if !found {
			// This tells a deleted pool from one that has lost its head.
			err = s.ledger(pools[i]).inspect(ctx, nil, func(*view) error { return nil })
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

func (s *Service) claimsOfOwner(ctx context.Context, pools []string, f model.Filter, matches func(*model.Claim) bool) ([]model.Claim, error) {
	_, index, err := s.heads(ctx, pools, func(q *store.Query, keys ledgerKeys) {
		if f.Name != "" {
			q.Trees = append(q.Trees, keys.name(f.Owner, f.Name))
		} else {
			q.Trees = append(q.Trees, keys.owner(f.Owner))
		}
	})
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, entry := range index {
		id, err := s.keys.decodeIndex(entry)
		if err != nil {
			return nil, err
		}
		keys = append(keys, s.keys.ledger(id.Pool()).claim(id.Serial()))
	}
	records, err := readEach(ctx, s, keys, 1, func(q *store.Query, key string) { q.Keys = append(q.Keys, key) })
	if err != nil {
		return nil, err
	}
	return s.decodeClaims(records, matches)
}

func (s *Service) decodeClaims(records store.Entries, matches func(*model.Claim) bool) (claims []model.Claim, err error) {
	for key, entry := range records {
		pool, _ := s.keys.poolOf(key)
		claim, err := s.keys.ledger(pool).decodeClaim(entry, pool)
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
func (s *Service) claimsOfPools(ctx context.Context, pools []string, matches func(*model.Claim) bool) ([]model.Claim, error) {
	const smallPool = 200
	states, _, err := s.heads(ctx, pools, nil)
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
			found, err := s.scanClaims(ctx, pool, matches)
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
	states, records, err := s.heads(ctx, small, func(q *store.Query, keys ledgerKeys) { q.Trees = append(q.Trees, keys.claims()) })
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for key := range records {
		pool, _ := s.keys.poolOf(key)
		if seen[pool]++; strings.HasSuffix(key, "/") {
			seen[pool]--
			delete(records, key)
		}
	}
	for pool, st := range states {
		if err := s.checkCount(pool, &st.head, seen[pool]); err != nil {
			return nil, err
		}
	}
	found, err := s.decodeClaims(records, matches)
	return append(claims, found...), err
}

// scanClaims returns the claims of one pool, from one moment. A nil matches selects all.
func (s *Service) scanClaims(ctx context.Context, pool string, matches func(*model.Claim) bool) (claims []model.Claim, err error) {
	_, err = s.eachClaim(ctx, pool, func(count int) { claims = make([]model.Claim, 0, count) }, func(c *model.Claim) {
		if matches == nil || matches(c) {
			claims = append(claims, *c)
		}
	})
	return claims, err
}

// eachClaim visits the claims of one pool as they were at one moment, and returns the pool
// as it was defined then. start is called, with about their number, before each attempt.
func (s *Service) eachClaim(ctx context.Context, pool string, start func(count int), visit func(*model.Claim)) (definition *model.Pool, err error) {
	l := s.ledger(pool)
	err = l.inspect(ctx, nil, func(v *view) error {
		if err := v.checkUsable(); err != nil {
			return err
		}
		start(v.head.Claims)
		seen := 0
		err := s.store.Scan(ctx, l.keys.claims(), func(e store.Entry) error {
			if e.Key == l.keys.claims() {
				return nil
			}
			claim, err := l.keys.decodeClaim(e, pool)
			if seen++; err == nil {
				visit(claim)
			}
			return err
		})
		if err != nil {
			return err
		}
		after, err := v.fetch(store.Query{Keys: []string{s.keys.pool(pool)}})
		switch definition = v.pool; {
		case err != nil:
			return err
		case after[s.keys.pool(pool)].Version != v.poolVersion:
			return store.ErrConflict
		case v.reads.moved:
			return nil
		}
		return s.checkCount(pool, &v.head, seen)
	})
	return definition, err
}

// checkCount refuses a listing that ACLs or a hand edit have cut short.
func (s *Service) checkCount(pool string, h *head, seen int) error {
	if seen >= h.Claims {
		return nil
	}
	return damaged(s.keys.ledger(pool).head(), fmt.Errorf("it counts %d claims, but only %d can be seen", h.Claims, seen),
		fmt.Sprintf("If ACLs hide the others, the token needs the rule: key_prefix %q { policy = \"read\" }\nOtherwise run `ipam check`.", s.keys))
}
