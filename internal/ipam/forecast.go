package ipam

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Forecast foresees one plan. It rehearses each change that it is told of, with the code that
// will make it, on top of those before. It writes nothing, and reads each pool once.
type Forecast struct {
	service *Service
	mutex   sync.Mutex
	// planned is the catalog with the plan's definitions, once it has been needed.
	planned *model.Catalog
	pools   map[string]*poolForecast
	// obscure names the pools of which nothing can be told, and dropped those that the plan replaces.
	obscure, dropped map[string]bool
	// vacant holds each owner's retained and adopted claims, once they have been needed.
	vacant map[string][]model.Claim
	// reported holds the subjects of the warnings so far.
	reported map[string]bool
	// outage is set once the store was out of reach, so that the plan waits for it only once.
	outage error
}

// Forecast starts the forecast of a plan.
func (s *Service) Forecast() *Forecast {
	return &Forecast{
		service: s, pools: map[string]*poolForecast{}, vacant: map[string][]model.Claim{},
		obscure: map[string]bool{}, dropped: map[string]bool{}, reported: map[string]bool{},
	}
}

// foresee runs one rehearsal, which names what its refusal is about. Only a refusal that
// would destroy something is reported more than once for that subject.
func (f *Forecast) foresee(ctx context.Context, severity model.Severity, rehearse func(context.Context) (subject string, err error)) []model.Concern {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	ctx, cancel := context.WithTimeout(ctx, f.service.timeout)
	defer cancel()
	subject, err := "", f.outage
	if err == nil {
		subject, err = rehearse(ctx)
	}
	refusal, ok := errors.AsType[*model.Error](err)
	if !ok || errors.Is(err, errLookAgain) {
		return nil
	}
	concern := model.Concern{Err: refusal, Severity: severity}
	switch refusal.Code {
	case model.ErrUnavailable, model.ErrInterrupted:
		f.outage, subject, concern.IsUnchecked = err, "", true
	case model.ErrDenied:
		concern.IsUnchecked = true
	case model.ErrPinRace:
		concern.Severity = model.SeverityFails
	}
	if concern.Severity != model.SeverityDestroys && !f.isNews(cmp.Or(subject, refusal.Detail)) {
		return nil
	}
	return []model.Concern{concern}
}

func (f *Forecast) isNews(subject string) bool {
	wasReported := f.reported[subject]
	f.reported[subject] = true
	return !wasReported
}

// catalog returns the pools as the plan so far leaves them.
func (f *Forecast) catalog(ctx context.Context) (*model.Catalog, error) {
	if f.planned != nil {
		return f.planned, nil
	}
	err := f.service.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error {
		if err := c.CheckListed(); err != nil {
			return err
		}
		f.planned = c.Catalog
		for name := range f.dropped {
			f.planned = f.planned.With(name, nil)
		}
		return nil
	})
	return f.planned, err
}

// Obscure notes a pool whose planned definition is not known yet; its name may be empty.
// Claims that it might serve raise no concern.
func (f *Forecast) Obscure(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.obscure[name] = true
}

// Drop notes a pool that the plan replaces.
func (f *Forecast) Drop(name string) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.dropped[name] = true; f.planned != nil {
		f.planned = f.planned.With(name, nil)
	}
}

// Define foresees CreatePool or UpdatePool. The claims that follow see the planned definition.
func (f *Forecast) Define(ctx context.Context, d model.Definition, isNew bool) []model.Concern {
	return f.foresee(ctx, model.SeverityFails, func(ctx context.Context) (string, error) {
		// That stays so if the edit would fail, or replaces or restores a pool.
		f.obscure[d.Name] = true
		c, err := f.catalog(ctx)
		if err != nil {
			return d.Name, err
		}
		existing := c.Pool(d.Name)
		if f.dropped[d.Name] || isNew != (existing == nil) || (!isNew && existing.UID != d.UID) {
			return d.Name, nil
		}
		pool, err := complete(d, existing, func(id model.ID) (*model.Claim, *model.Pool, error) {
			parent, err := f.service.Get(ctx, id)
			return &parent.Claim, parent.Pool, err
		})
		if errors.Is(err, model.ErrClaimNotFound) {
			return d.Name, nil // the same plan may restore it
		}
		if err == nil {
			err = c.CheckOverlap(pool)
		}
		if err == nil {
			err = f.pool(d.Name).assume(ctx, pool)
		}
		if err == nil {
			f.planned = c.With(d.Name, pool)
			delete(f.obscure, d.Name)
		}
		return d.Name, err
	})
}
