package ledger

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// Repair rebuilds what derives from the claims and definitions, wherever one of the problems
// is repairable. A pool hands out nothing while it is rebuilt, and an interrupted repair can
// be run again. Call Check afterwards for what is left.
func (l *Ledger) Repair(ctx context.Context, problems []model.Problem) error {
	var pools []string
	for _, problem := range problems {
		if problem.Repairable && !slices.Contains(pools, problem.Pool) {
			pools = append(pools, problem.Pool)
		}
	}
	defer l.known.Store(nil)
	for _, pool := range pools {
		repair := func(ctx context.Context) error { return l.repairLedger(ctx, pool) }
		if pool == "" {
			repair = l.repairCatalog
		}
		if err := l.retry(ctx, repair); err != nil {
			return err
		}
	}
	return nil
}

func (l *Ledger) readDefinitions(ctx context.Context) (*Catalog, store.Entry, error) {
	entries, err := l.store.Read(ctx, store.Query{Keys: []string{l.keys.catalog()}, Trees: []string{l.keys.pools()}})
	return l.keys.newCatalog(entries, nil), entries[l.keys.catalog()], err
}

func (l *Ledger) repairCatalog(ctx context.Context) error {
	c, entry, err := l.readDefinitions(ctx)
	if err != nil {
		return err
	}
	record, _ := decodeCatalogRecord(entry) // a damaged one counts from the start
	record.Revision, record.Pools = record.Revision+1, len(c.entries)
	_, err = l.store.Commit(ctx, "", []store.Op{{Verb: store.Swap, Key: l.keys.catalog(), Value: record.encode(), Version: c.version}})
	return err
}

// rebuild is the repair of one ledger. Each of its transactions swaps the head, so one that
// arrives late does no harm.
type rebuild struct {
	ledger  *Ledger
	keys    ledgerKeys
	head    head
	version store.Version
}

func (l *Ledger) repairLedger(ctx context.Context, pool string) error {
	r := &rebuild{ledger: l, keys: l.keys.ledger(pool)}
	if err := r.close(ctx); err != nil {
		return err
	}
	// With the ledger closed, this is what it will hold when the rebuild ends.
	survey, err := l.survey(ctx, string(r.keys), nil)
	if err != nil {
		return err
	}
	a := survey.audits[pool]
	if a == nil || a.headEntry.Version != r.version {
		return store.ErrConflict
	}
	c, _, err := l.readDefinitions(ctx)
	if err != nil {
		return err
	}
	if a.unsound {
		return model.Errorf(model.ErrDamaged, "The claims of pool %q were damaged during its repair, so it stays closed.", pool).Advise(model.Check)
	}
	if err := l.confirmVisible(ctx, a.problems); err != nil {
		return err
	}
	rebuilt := r.head
	if definition := c.Pool(pool); definition != nil && rebuilt.Closed == closedForRebuild {
		// The new epoch must follow the lost one, which the clock alone may not.
		newest, _ := l.witnesses.Newest(ctx, definition.UID)
		rebuilt.Epoch = newest.Epoch
	}
	ops, err := a.corrections(c, &rebuilt, l.Clock())
	if err != nil {
		return err
	}
	for len(ops) > 0 {
		n, size := 0, maxHeadBytes
		for ; n < min(len(ops), store.MaxOperations-1) && (n == 0 || size+len(ops[n].Value) <= store.MaxBytes); n++ {
			size += len(ops[n].Value)
		}
		if err := r.commit(ctx, ops[:n]); err != nil {
			return err
		}
		ops = ops[n:]
	}
	rebuilt.Revision = max(rebuilt.Revision, r.head.Revision)
	r.head = rebuilt
	return r.commit(ctx, nil)
}

func (r *rebuild) close(ctx context.Context) error {
	entries, err := r.ledger.store.Lock(ctx, r.keys.lock(), store.Query{Keys: []string{r.keys.head()}})
	if err != nil {
		return err
	}
	entry := entries[r.keys.head()]
	r.version = entry.Version
	if r.head, err = decodeHead(entry); errors.Is(err, model.ErrNewerFormat) {
		r.ledger.store.Unlock(ctx, r.keys.lock())
		return err
	}
	if err != nil {
		r.head.Closed = closedForRebuild
	}
	r.head.Closed = cmp.Or(r.head.Closed, closedForRepair)
	return r.commit(ctx, nil)
}

func (r *rebuild) commit(ctx context.Context, ops []store.Op) error {
	versions, err := r.ledger.store.Commit(ctx, r.keys.lock(), append([]store.Op{r.keys.swapHead(&r.head, r.version)}, ops...))
	r.version = versions[r.keys.head()]
	return err
}
