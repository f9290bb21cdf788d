package model

import (
	"cmp"
	"slices"
	"strconv"
	"time"
)

// DefaultMinAge is how long a machine may take to show in an inventory after its claim.
const DefaultMinAge = Duration(30 * time.Minute)

// Reconciliation says whose claims to compare with an inventory, and how warily.
type Reconciliation struct {
	Owner string
	// MinAge spares the claims touched later than this long before the inventory was taken.
	MinAge Duration
	// AllowEmpty accepts an inventory that lists none of the claims.
	AllowEmpty bool
	// Max, if set, is the most claims that may be freed. By default that is a quarter of them, or three.
	Max int
}

// Verdict sorts an owner's command-made node claims by what an inventory says of them.
type Verdict struct {
	Live int
	// Recent claims are not in the inventory, but their machines may still be on the way.
	Recent  int
	Missing []Claim
	// TooMany is set when more are missing than may be freed: the inventory may be cut short.
	TooMany error
}

// Inventory is a list of the machines that exist.
type Inventory interface {
	// Lists reports whether the claim's machine is among them.
	Lists(*Claim) bool
	// CheckDoubts refuses a list that could be misread, given the claims.
	CheckDoubts([]Claim) error
	// String names the list in errors.
	String() string
}

// Judge sorts an owner's claims by an inventory that was taken at the given time.
func (r Reconciliation) Judge(claims []Claim, inventory Inventory, takenAt time.Time) (v Verdict, err error) {
	if err := inventory.CheckDoubts(claims); err != nil {
		return Verdict{}, err
	}
	claims = slices.DeleteFunc(claims, func(c Claim) bool { return c.MadeBy != MadeByCommand || c.Kind != KindNode || c.IsRetained() })
	for _, claim := range claims {
		switch {
		case inventory.Lists(&claim):
			v.Live++
		case claim.TouchedAt.After(takenAt.Add(-time.Duration(r.MinAge))):
			v.Recent++
		default:
			v.Missing = append(v.Missing, claim)
		}
	}
	if len(claims) > 0 && v.Live == 0 && !r.AllowEmpty {
		return Verdict{}, Invalid("", "No machine in %s matches a node claim of owner %q, such as %q at %s. Nothing was freed.",
			inventory, r.Owner, claims[0].Name, claims[0].Blocks[0].Addr()).Advise(AllowEmpty)
	}
	if most := cmp.Or(r.Max, max(len(claims)/4, 3)); len(v.Missing) > most {
		v.TooMany = Errorf(ErrLimit, "%d of the %d node claims of owner %q are not in %s, and at most %d may be freed at once. Nothing was freed.",
			len(v.Missing), len(claims), r.Owner, inventory, most).Advise(RaiseMax, strconv.Itoa(len(v.Missing)))
	}
	return v, nil
}
