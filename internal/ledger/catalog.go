package ledger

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

// ErrCatalogMoved says that a decision was made from definitions that have since changed.
var ErrCatalogMoved = model.Errorf(model.ErrUnavailable, "The pools kept changing while they were read. Try again.")

// catalogRecord is the key that every edit of a pool swaps, so that two edits cannot both
// pass their overlap checks.
type catalogRecord struct {
	stamp
	Revision uint64 `json:"revision"`
	// Pools shows when a listing was cut short, which Consul's ACLs do without a word.
	Pools int `json:"pools"`
	// Recovery is set while lost pools may come back.
	Recovery *model.Recovery `json:"recovery,omitzero"`

	unknown model.Unknown
}

func (r catalogRecord) encode() []byte {
	r.stamp = currentStamp
	return encodeKeeping(r, r.unknown)
}

func decodeCatalogRecord(e store.Entry) (catalogRecord, error) {
	if e.Version == 0 {
		return catalogRecord{stamp: currentStamp}, nil
	}
	record, unknown, err := decode[catalogRecord](e, model.Repair)
	record.unknown = unknown
	return record, err
}

// Catalog is every definition at one moment. It is immutable.
type Catalog struct {
	keys    keyspace
	record  catalogRecord
	version store.Version
	*model.Catalog
	entries map[string]definition
}

// definition is one definition: its pool, or why that cannot be read.
type definition struct {
	value []byte
	pool  *model.Pool
	err   error
}

func (l *Ledger) loadCatalog(ctx context.Context, previous *Catalog) (*Catalog, error) {
	entries, err := l.read(ctx, store.Query{
		Keys: []string{l.keys.catalog()}, Optional: []string{l.keys.format()}, Trees: []string{l.keys.pools()},
	})
	if err = cmp.Or(err, checkFormat(entries[l.keys.format()])); err != nil {
		return nil, err
	}
	c := l.keys.newCatalog(entries, previous)
	if c.version == 0 && len(c.entries) > 0 {
		return nil, damaged(l.keys.catalog(), errors.New("it is missing"), model.Repair)
	}
	if c.record, err = decodeCatalogRecord(entries[l.keys.catalog()]); err != nil {
		return nil, err
	}
	l.known.Store(c)
	return c, nil
}

// newCatalog decodes the definitions among entries, except those that previous has.
func (k keyspace) newCatalog(entries store.Entries, previous *Catalog) *Catalog {
	c := &Catalog{keys: k, version: entries[k.catalog()].Version, entries: map[string]definition{}}
	var pools []*model.Pool
	for key, entry := range entries {
		name, isPool := strings.CutPrefix(key, k.pools())
		if !isPool || name == "" {
			continue
		}
		found := definition{value: entry.Value}
		if previous != nil && previous.entries[name].value != nil && bytes.Equal(previous.entries[name].value, entry.Value) {
			found = previous.entries[name]
		} else {
			found.pool, found.err = decodePool(entry, name)
		}
		if c.entries[name] = found; found.pool != nil {
			pools = append(pools, found.pool)
		}
	}
	c.Catalog = model.NewCatalog(pools)
	return c
}

// catalogAfter returns a catalog other than stale, reading one only if no other caller has.
func (l *Ledger) catalogAfter(ctx context.Context, stale *Catalog) (*Catalog, error) {
	if err := l.catalogReads.Acquire(ctx, 1); err != nil {
		return nil, l.explain(err, nil)
	}
	defer l.catalogReads.Release(1)
	if known := l.known.Load(); known != nil && known != stale {
		return known, nil
	}
	return l.loadCatalog(ctx, stale)
}

// Catalog returns the catalog as it is now.
func (l *Ledger) Catalog(ctx context.Context) (*Catalog, error) {
	known := l.known.Load()
	if known != nil {
		entries, err := l.read(ctx, store.Query{Keys: []string{l.keys.catalog()}, Optional: []string{l.keys.format()}})
		if err = cmp.Or(err, checkFormat(entries[l.keys.format()])); err != nil {
			return nil, err
		}
		// A catalog with a fault is read again: a hand edit that mends it moves no version.
		if entries[l.keys.catalog()].Version == known.version && known.CheckWhole() == nil {
			return known, nil
		}
	}
	return l.loadCatalog(ctx, known)
}

// WithCatalog runs decide on the last known catalog. A success is confirmed by its own
// transaction (see Tx.RelyOn), and a failure by reading the catalog's version.
func (l *Ledger) WithCatalog(ctx context.Context, decide func(*Catalog) error) error {
	l.witnesses.Prepare()
	c, err := l.catalogAfter(ctx, nil)
	for attempt := 0; err == nil; attempt++ {
		used := c
		switch outcome := decide(used); {
		case errors.Is(outcome, ErrCatalogMoved):
			if attempt > 0 && backoff(ctx, min(attempt, 4)) != nil {
				return l.explain(ctx.Err(), errors.New("the pools kept changing"))
			}
			c, err = l.catalogAfter(ctx, used)
		case !dependsOnCatalog(outcome):
			return outcome
		default:
			if c, err = l.Catalog(ctx); err == nil && c.version == used.version && len(c.Pools()) == len(used.Pools()) {
				return outcome
			}
		}
	}
	return err
}

func dependsOnCatalog(err error) bool {
	typed, ok := errors.AsType[*model.Error](err)
	return ok && slices.Contains([]model.Code{model.ErrNoPool, model.ErrNotOffered, model.ErrPoolNotFound, model.ErrPoolLost, model.ErrDamaged}, typed.Code)
}

// remember caches the catalog that this process has just written.
func (l *Ledger) remember(c *Catalog, versions map[string]store.Version) {
	if c.entries != nil {
		c.version = versions[l.keys.catalog()]
		l.known.Store(c)
	}
}

// edited returns the catalog with one pool replaced, added or, for a nil pool, removed.
func (c *Catalog) edited(name string, pool *model.Pool, countChange int) *Catalog {
	next := &Catalog{keys: c.keys, record: c.record, entries: maps.Clone(c.entries)}
	next.record.Revision++
	next.record.Pools = max(c.record.Pools+countChange, 0)
	next.Catalog = c.With(name, pool)
	delete(next.entries, name)
	if pool != nil {
		next.entries[name] = definition{pool: pool}
	}
	return next
}

// Names lists every pool, also those whose definition cannot be read.
func (c *Catalog) Names() []string { return slices.Sorted(maps.Keys(c.entries)) }

func (c *Catalog) isShort() bool { return len(c.entries) < c.record.Pools }

// CheckListed refuses a catalog that lacks definitions.
func (c *Catalog) CheckListed() error {
	if c.isShort() {
		return model.Errorf(model.ErrDamaged, "The catalog counts %d pools, but only %d can be seen.\n"+
			"If ACLs hide the others, the token needs the rule: key_prefix %q { policy = \"read\" }",
			c.record.Pools, len(c.entries), c.keys).Advise(model.RestoreOrForgetPools)
	}
	return nil
}

// CheckReadable refuses a catalog with a definition that cannot be decoded.
func (c *Catalog) CheckReadable() error {
	if len(c.Pools()) < len(c.entries) {
		for _, name := range c.Names() {
			if entry := c.entries[name]; entry.pool == nil {
				return entry.err
			}
		}
	}
	return nil
}

// CheckWhole refuses a catalog that does not show every definition.
func (c *Catalog) CheckWhole() error { return cmp.Or(c.CheckListed(), c.CheckReadable()) }

// WholeCatalog is Catalog for a caller that needs every definition.
func (l *Ledger) WholeCatalog(ctx context.Context) (*Catalog, error) {
	c, err := l.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return c, c.CheckWhole()
}

// Recovery is set while the whole store is recovering.
func (c *Catalog) Recovery() *model.Recovery { return c.record.Recovery }

// checkExists refuses a place where nothing was ever stored.
func (l *Ledger) checkExists(c *Catalog) error {
	if c.version == 0 && len(c.entries) == 0 {
		return model.Errorf(model.ErrNoStore, "No pool was ever defined in %s, so there is no store there.", l).Advise(model.CheckStoreSettings)
	}
	return nil
}

// Unreadable returns the pools whose definitions cannot be read at all.
func (c *Catalog) Unreadable() model.PartialError {
	faults := model.PartialError{}
	for name, entry := range c.entries {
		if entry.pool == nil {
			faults[name] = entry.err
		}
	}
	return faults
}
