package ipam

import (
	"context"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

const (
	// screenAfter is how many full pools a claim meets one by one.
	screenAfter = 4
	// screenWidth bounds a screen, which is as wide as the row of full pools before it.
	screenWidth = store.MaxOperations / 2
)

// screen tries the request on the heads of many candidates, read in one request, so that
// a long row of full pools is passed quickly. A pool that is worth a real try maps to nil.
func (a *allocation) screen(ctx context.Context, pools []string) map[string]*shortage {
	// If the read fails, the real tries report why.
	states, _, _ := a.service.heads(ctx, pools, nil)
	verdicts := make(map[string]*shortage, len(pools))
	for _, name := range pools {
		verdicts[name] = nil
		if st, pool := states[name], a.catalog.byName[name].pool; st != nil && !pool.ReclaimExpired {
			_, err := a.draw(&draft{view: *a.service.ledger(name).glance(st, pool)}, model.NewID(name, a.serial))
			verdicts[name] = shortageOf(err)
		}
	}
	return verdicts
}

// reclaiming runs pick, and again for as long as freeing expired claims makes room in a
// pool that allows it.
func (s *Service) reclaiming(ctx context.Context, pick func() error) error {
	for freedSome := true; ; {
		err := pick()
		short := shortageOf(err)
		if short == nil || !short.pool.ReclaimExpired || !freedSome {
			return err
		}
		expired, err := s.List(ctx, model.Filter{Pool: short.pool.Name, Expired: true})
		if err != nil {
			return err
		}
		// With nothing freed here, another process may just have done it: pick once more.
		freedSome = slices.ContainsFunc(s.Free(ctx, expired, nil), func(o model.Outcome) bool { return o.Err == nil })
	}
}
