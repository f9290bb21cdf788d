package ipam

import (
	"cmp"
	"context"
	"time"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/model"
)

// clockGrain is how far a time from the store can lag: its clock has whole seconds, and is
// carried forward in whole seconds.
const clockGrain = 2 * time.Second

// Reconcile judges the owner's command-made node claims by the inventory that take returns.
// It frees nothing. A model.PartialError names the pools that are left out.
//
// The claims are listed before take is called, so FreeMissing spares whatever is claimed or renewed
// from then on, with no clock involved. This machine's clock only measures a file's age.
func (s *Service) Reconcile(ctx context.Context, r model.Reconciliation, take func(context.Context) (*inputs.Inventory, error)) (model.Verdict, error) {
	if err := model.CheckOwner(r.Owner); err != nil {
		return model.Verdict{}, err
	}
	claims, err := s.Records(ctx, model.Filter{Owner: r.Owner})
	passedOver := model.PartialError{}
	if err := passedOver.Merge(err); err != nil {
		return model.Verdict{}, err
	}
	listedAt := s.Now()
	inventory, err := take(ctx)
	if err != nil {
		return model.Verdict{}, err
	}
	takenAt := listedAt
	if !inventory.SavedAt.IsZero() {
		age := time.Since(inventory.SavedAt)
		if age < -clockGrain {
			return model.Verdict{}, model.Invalid("", "The time of %s is %s in the future, so its age is unknown. Nothing was freed.",
				inventory, model.Duration(-age.Round(time.Second))).Advise(model.RetakeInventory)
		}
		takenAt = listedAt.Add(-max(age, 0)).Add(-clockGrain)
	}
	verdict, err := r.Judge(claims, inventory, takenAt)
	return verdict, cmp.Or(err, passedOver.OrNil())
}

// FreeMissing frees the claims that a verdict found missing, unless they are too many.
func (s *Service) FreeMissing(ctx context.Context, v model.Verdict, progress func()) ([]model.Outcome, error) {
	if v.TooMany != nil {
		return nil, v.TooMany
	}
	return s.free(ctx, v.Missing, progress, ending{action: model.EventReconciled}), nil
}
