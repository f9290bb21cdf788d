package ipam

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// forEachClaim runs work on many claims at once and in address order, so that they fill
// transactions and share pages. It gives up on the rest once the store is out of reach.
func forEachClaim(ctx context.Context, claims []model.Claim, progress func(), work func(context.Context, *model.Claim) error) []model.Outcome {
	outcomes := make([]model.Outcome, len(claims))
	order := make([]*model.Outcome, len(claims))
	for i := range claims {
		outcomes[i].Claim, order[i] = claims[i], &outcomes[i]
	}
	slices.SortFunc(order, func(a, b *model.Outcome) int { return model.CompareAddresses(&a.Claim, &b.Claim) })
	var reporting sync.Mutex
	group, outage := errgroup.WithContext(ctx)
	group.SetLimit(3 * ledger.MaxBatch)
	for _, o := range order {
		group.Go(func() error {
			if o.Err = context.Cause(outage); o.Err == nil {
				o.Err = work(ctx, &o.Claim)
			}
			if progress != nil {
				reporting.Lock()
				defer reporting.Unlock()
				progress()
			}
			if errors.Is(o.Err, model.ErrUnavailable) {
				return o.Err
			}
			return nil
		})
	}
	_ = group.Wait() // each outcome has its own error
	return outcomes
}
