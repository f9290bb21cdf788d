package ledger

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"terraform-provider-ipam/internal/model"
)

// vacanciesFreshFor is how long a process goes by what it last read about other processes' vacant claims.
const vacanciesFreshFor = 5 * time.Second

// vacancies remembers which pools have retained or adopted claims. As a rule none has, and
// a new claim then need not look for one to take over.
type vacancies struct {
	reads  *semaphore.Weighted
	readAt time.Time

	mutex sync.Mutex
	// pools has the latest point at which each was seen to have some.
	pools map[string]model.Mark
}

// note takes what a head that was just read or written says.
func (v *vacancies) note(pool string, h *head) {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	switch mark := (model.Mark{Epoch: h.Epoch, Revision: h.Revision}); {
	case mark.Behind(v.pools[pool]):
		// A slow read must not hide what a later write has retained.
	case h.Vacant == 0:
		delete(v.pools, pool)
	case v.pools == nil:
		v.pools = map[string]model.Mark{pool: mark}
	default:
		v.pools[pool] = mark
	}
}

// PoolsWithVacancies returns the pools that have retained or adopted claims. The answer can be
// a few seconds old, so a transaction also asks View.HasVacancies about its own pool.
func (l *Ledger) PoolsWithVacancies(ctx context.Context) ([]string, error) {
	v := &l.vacancies
	l.witnesses.Prepare()
	if err := v.reads.Acquire(ctx, 1); err != nil {
		return nil, l.explain(err, nil)
	}
	defer v.reads.Release(1)
	if time.Since(v.readAt) > vacanciesFreshFor {
		// Where the catalog or a pool is at fault, that is for the calls that need it to say.
		c, err := l.Catalog(ctx)
		if err == nil {
			var states map[string]*state
			states, _, err = l.heads(ctx, c.Names(), nil)
			for pool, st := range states {
				v.note(pool, &st.head)
			}
		}
		if err := (model.PartialError{}).Absorb("", err); err != nil && !errors.Is(err, model.ErrDenied) {
			return nil, err
		}
		v.readAt = time.Now()
	}
	v.mutex.Lock()
	defer v.mutex.Unlock()
	return slices.Sorted(maps.Keys(v.pools)), nil
}
