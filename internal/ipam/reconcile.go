package ipam

import (
	"context"
	"slices"
	"time"
)

// DefaultMinAge is how long a machine may take to show in an inventory after its claim.
const DefaultMinAge = Duration(30 * time.Minute)

// clockGrain is how far a time from the store can lag: its clock has whole seconds, and is
// carried forward in whole seconds.
const clockGrain = 2 * time.Second

// Reconciliation says whose claims to compare with an inventory, and how warily.
type Reconciliation struct {
	Owner string
	// MinAge spares the claims touched later than this long before the inventory was taken.
	MinAge Duration
	// AllowEmpty accepts an inventory that lists none of the claims.
	AllowEmpty bool
}

// Verdict sorts an owner's command-made node claims by what an inventory says of them.
type Verdict struct {
	Live int
	// Recent claims are not in the inventory, but their machines may still be on the way.
	Recent int
	// Missing claims can go to Free.
	Missing []Claim
}

// Reconcile judges the owner's command-made node claims by the inventory that take returns.
// It frees nothing.
//
// The claims are listed before take is called, so Free spares whatever is claimed or renewed
// from then on, with no clock involved. This machine's clock only measures a file's age.
func (s *Service) Reconcile(ctx context.Context, r Reconciliation, take func(context.Context) (*Inventory, error)) (Verdict, error) {
	if err := CheckOwner(r.Owner); err != nil {
		return Verdict{}, err
	}
	claims, err := s.List(ctx, Filter{Owner: r.Owner})
	if err != nil {
		return Verdict{}, err
	}
	listedAt := s.Now()
	inventory, err := take(ctx)
	if err != nil {
		return Verdict{}, err
	}
	takenAt := listedAt
	if !inventory.SavedAt.IsZero() {
		age := time.Since(inventory.SavedAt)
		if age < -clockGrain {
			return Verdict{}, invalid("", "The time of %s is %s in the future, so its age is unknown. Nothing was freed.\n"+
				"Write it again on this machine, or use --live-command.", inventory.source, Duration(-age.Round(time.Second)))
		}
		takenAt = listedAt.Add(-max(age, 0)).Add(-clockGrain)
	}
	return r.judge(claims, inventory, takenAt)
}

func (r Reconciliation) judge(claims []Claim, inventory *Inventory, takenAt time.Time) (v Verdict, err error) {
	if err := inventory.checkDoubts(claims); err != nil {
		return Verdict{}, err
	}
	claims = slices.DeleteFunc(claims, func(c Claim) bool { return c.MadeBy != MadeByCommand || c.Kind != KindNode })
	for _, claim := range claims {
		switch {
		case inventory.lists(&claim):
			v.Live++
		case claim.TouchedAt.After(takenAt.Add(-time.Duration(r.MinAge))):
			v.Recent++
		default:
			v.Missing = append(v.Missing, claim)
		}
	}
	if len(claims) > 0 && v.Live == 0 && !r.AllowEmpty {
		return Verdict{}, invalid("", "No machine in %s matches a node claim of owner %q, such as %q at %s. Nothing was freed.\n"+
			"Check that it lists the right machines. If they are really all gone, add --allow-empty.",
			inventory.source, r.Owner, claims[0].Name, claims[0].Blocks[0].Addr())
	}
	return v, nil
}
