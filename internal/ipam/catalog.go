package ipam

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// errCatalogMoved says that a decision was made from definitions that have since changed.
var errCatalogMoved = model.Errorf(model.ErrUnavailable, "The pools kept changing while they were read. Try again.")

// catalogRecord is the key that every edit of a pool swaps, so that two edits cannot both
// pass their overlap checks.
type catalogRecord struct {
	stamp
	Revision uint64 `json:"revision"`
	// Pools shows when a listing was cut short, which Consul's ACLs do without a word.
	Pools int `json:"pools"`
}

func decodeCatalogRecord(e store.Entry) (catalogRecord, error) {
	if e.Version == 0 {
		return catalogRecord{stamp: currentStamp}, nil
	}
	return decode[catalogRecord](e, remedyRepair)
}

// catalog is every definition at one moment. It is immutable.
type catalog struct {
	keys    keyspace
	record  catalogRecord
	version store.Version
	*model.Catalog
	byName map[string]listing
}

// listing is one definition: its pool, or why that cannot be read.
type listing struct {
	value []byte
	pool  *model.Pool
	err   error
}

func (s *Service) loadCatalog(ctx context.Context, previous *catalog) (*catalog, error) {
	entries, err := s.read(ctx, store.Query{
		Keys: []string{s.keys.catalog()}, Optional: []string{s.keys.format()}, Trees: []string{s.keys.pools()},
	})
	if err = cmp.Or(err, checkFormat(entries[s.keys.format()])); err != nil {
		return nil, err
	}
	c := s.keys.newCatalog(entries, previous)
	if c.version == 0 && len(c.byName) > 0 {
		return nil, damaged(s.keys.catalog(), errors.New("it is missing"), remedyRepair)
	}
	if c.record, err = decodeCatalogRecord(entries[s.keys.catalog()]); err != nil {
		return nil, err
	}
	s.known.Store(c)
	return c, nil
}

// newCatalog decodes the definitions among entries, except those that previous has.
func (k keyspace) newCatalog(entries store.Entries, previous *catalog) *catalog {
	c := &catalog{keys: k, version: entries[k.catalog()].Version, byName: map[string]listing{}}
	var pools []*model.Pool
	for key, entry := range entries {
		name, isPool := strings.CutPrefix(key, k.pools())
		if !isPool || name == "" {
			continue
		}
		found := listing{value: entry.Value}
		if previous != nil && previous.byName[name].value != nil && bytes.Equal(previous.byName[name].value, entry.Value) {
			found = previous.byName[name]
		} else {
			found.pool, found.err = decodePool(entry, name)
		}
		if c.byName[name] = found; found.pool != nil {
			pools = append(pools, found.pool)
		}
	}
	c.Catalog = model.NewCatalog(pools)
	return c
}

// catalogAfter returns a catalog other than stale, reading one only if no other caller has.
func (s *Service) catalogAfter(ctx context.Context, stale *catalog) (*catalog, error) {
	if err := s.catalogReads.enter(ctx); err != nil {
		return nil, s.explain(err, nil)
	}
	defer s.catalogReads.leave()
	if known := s.known.Load(); known != nil && known != stale {
		return known, nil
	}
	return s.loadCatalog(ctx, stale)
}

// currentCatalog returns the catalog as it is now.
func (s *Service) currentCatalog(ctx context.Context) (*catalog, error) {
	known := s.known.Load()
	if known != nil {
		entries, err := s.read(ctx, store.Query{Keys: []string{s.keys.catalog()}, Optional: []string{s.keys.format()}})
		if err = cmp.Or(err, checkFormat(entries[s.keys.format()])); err != nil {
			return nil, err
		}
		// A catalog with a fault is read again: a hand edit that mends it moves no version.
		if entries[s.keys.catalog()].Version == known.version && known.checkWhole() == nil {
			return known, nil
		}
	}
	return s.loadCatalog(ctx, known)
}

// withCatalog runs decide on the last known catalog. A success is confirmed by its own
// transaction (see draft.relyOn), and a failure by reading the catalog's version.
func (s *Service) withCatalog(ctx context.Context, decide func(*catalog) error) error {
	c, err := s.catalogAfter(ctx, nil)
	for attempt := 0; err == nil; attempt++ {
		used := c
		switch outcome := decide(used); {
		case errors.Is(outcome, errCatalogMoved):
			if attempt > 0 && backOff(ctx, min(attempt, 4)) != nil {
				return s.explain(ctx.Err(), errors.New("the pools kept changing"))
			}
			c, err = s.catalogAfter(ctx, used)
		case !dependsOnCatalog(outcome):
			return outcome
		default:
			if c, err = s.currentCatalog(ctx); err == nil && c.version == used.version && len(c.Pools()) == len(used.Pools()) {
				return outcome
			}
		}
	}
	return err
}

func dependsOnCatalog(err error) bool {
	typed, ok := errors.AsType[*model.Error](err)
	return ok && slices.Contains([]model.Code{model.ErrNoPool, model.ErrNotOffered, model.ErrPoolNotFound, model.ErrDamaged}, typed.Code)
}

// remember caches the catalog that this process has just written.
func (s *Service) remember(c *catalog, versions map[string]store.Version) {
	if c.byName != nil {
		c.version = versions[s.keys.catalog()]
		s.known.Store(c)
	}
}

// edited returns the catalog with one pool replaced, added or, for a nil pool, removed.
func (c *catalog) edited(name string, pool *model.Pool, countChange int) *catalog {
	next := &catalog{keys: c.keys, record: c.record, byName: maps.Clone(c.byName)}
	next.record.Revision++
	next.record.Pools = max(c.record.Pools+countChange, 0)
	next.Catalog = c.With(name, pool)
	delete(next.byName, name)
	if pool != nil {
		next.byName[name] = listing{pool: pool}
	}
	return next
}

func (c *catalog) names() []string { return slices.Sorted(maps.Keys(c.byName)) }

func (c *catalog) isShort() bool { return len(c.byName) < c.record.Pools }

// checkListed refuses a catalog that lacks definitions.
func (c *catalog) checkListed() error {
	if c.isShort() {
		return model.Errorf(model.ErrDamaged, "The catalog counts %d pools, but only %d can be seen.\n"+
			"If ACLs hide the others, the token needs the rule: key_prefix %q { policy = \"read\" }\n"+
			"If their keys were deleted, apply their configuration with frozen = true, or run `ipam check --repair` to forget them.",
			c.record.Pools, len(c.byName), c.keys)
	}
	return nil
}

// checkReadable refuses a catalog with a definition that cannot be decoded.
func (c *catalog) checkReadable() error {
	if len(c.Pools()) < len(c.byName) {
		for _, name := range c.names() {
			if err := c.byName[name].err; err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *catalog) checkWhole() error { return cmp.Or(c.checkListed(), c.checkReadable()) }

func (s *Service) poolNotFound(name string) *model.Error {
	return model.Errorf(model.ErrPoolNotFound, "There is no pool %q in %s.", name, s.Store()).At("pool")
}

// suggestPools adds what the store does hold to an error about a missing pool.
func (s *Service) suggestPools(ctx context.Context, err error) error {
	typed, ok := errors.AsType[*model.Error](err)
	if !ok || typed.Code != model.ErrPoolNotFound {
		return err
	}
	c, catalogErr := s.currentCatalog(ctx)
	if catalogErr != nil {
		return err
	}
	return model.Errorf(model.ErrPoolNotFound, "%s\n%s", typed.Detail, c.Inventory()).At(typed.Field)
}
