package ipam

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

const (
	// screenAfter is how many full pools a claim meets one by one.
	screenAfter = 4
	// screenWidth bounds a screen, which is as wide as the row of full pools before it.
	screenWidth = store.MaxOperations / 2
)

// screen rehearses the request on many candidates, read in one request, so that a long row of
// full pools is passed quickly. A pool that is worth a real try maps to nil.
func (a *allocation) screen(ctx context.Context, pools []string) map[string]*shortage {
	verdicts := map[string]*shortage{pools[0]: nil}
	// It ends at the first pool with room. If the read fails, the real try reports why.
	_ = a.service.ledger.ViewEach(ctx, a.catalog, pools, func(v *ledger.View) error {
		pool := v.Pool()
		if verdicts[pool.Name] = nil; pool.ReclaimExpired {
			return nil
		}
		_, err := a.draw(v.Rehearse(), model.NewID(pool.Name, a.serial))
		if verdicts[pool.Name] = shortageOf(err); verdicts[pool.Name] != nil {
			return nil
		}
		return cmp.Or(err, errHasRoom)
	})
	return verdicts
}

var errHasRoom = errors.New("the pool has room")

// reclaiming runs pick, and again for as long as freeing expired claims makes room in a
// pool that allows it. The claim that is growing is spared.
func (s *Service) reclaiming(ctx context.Context, growing model.ID, pick func() error) error {
	for freedSome := true; ; {
		err := pick()
		short := shortageOf(err)
		if short == nil || !short.pool.ReclaimExpired || !freedSome {
			return err
		}
		expired, err := s.Records(ctx, model.Filter{Pool: short.pool.Name, Expired: true})
		if err != nil {
			return err
		}
		expired = slices.DeleteFunc(expired, func(c model.Claim) bool { return c.ID == growing })
		// With nothing freed here, another process may just have done it: pick once more.
		freedSome = slices.ContainsFunc(s.Collect(ctx, expired, nil), func(o model.Outcome) bool { return o.Err == nil })
	}
}
