package ipam

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// errLookAgain says that the vacant claims are not what they were. It never leaves this package.
var errLookAgain = model.Errorf(model.ErrUnavailable, "The retained and adopted claims kept changing. Try again.")

// vacancy is the retained and adopted claims that a request takes over.
type vacancy struct {
	// vacant lie in one pool. A request that is not for a group has at most one.
	vacant []model.Claim
	// searched are the pools that were looked in, and due those that the next search adds. A
	// transaction can run again before that search, so asking for one must not count as having it.
	searched, due []string
}

func (v *vacancy) vacantPool() string {
	if len(v.vacant) == 0 {
		return ""
	}
	return v.vacant[0].ID.Pool()
}

// checkLooked asks for another search if the pool has vacant claims that none has covered.
func (v *vacancy) checkLooked(tx *ledger.Tx, mayInherit bool) error {
	if pool := tx.Pool().Name; mayInherit && tx.HasVacancies() && !slices.Contains(v.searched, pool) {
		v.due = append(v.due, pool)
		return errLookAgain
	}
	return nil
}

func (a *allocation) mayInherit() bool {
	return len(a.request.Restore) == 0 && (a.request.Name != "" || a.request.Kind == model.KindNodeGroup)
}

func (a *allocation) findVacant(ctx context.Context) error {
	if a.vacant, a.catalog, a.families = nil, nil, nil; !a.mayInherit() {
		return nil
	}
	pools, err := a.service.ledger.PoolsWithVacancies(ctx)
	if err != nil {
		return err
	}
	return a.search(ctx, a.service, a.request, pools...)
}

// search looks in these pools, and in those that it has before.
func (v *vacancy) search(ctx context.Context, s *Service, r *model.Request, pools ...string) error {
	if v.vacant, v.searched = nil, slices.Compact(slices.Sorted(slices.Values(slices.Concat(pools, v.searched, v.due)))); len(v.searched) == 0 || len(r.Restore) > 0 {
		return nil
	}
	name := r.Name
	if r.Kind == model.KindNodeGroup {
		name = ""
	}
	found, err := s.ledger.Claims(ctx, v.searched, r.Owner, name, func(c *model.Claim) bool { return isVacantFor(c, r, s.Now()) })
	if model.IsFatal(err) {
		return err
	}
	return v.choose(r, found, func(name string) (*model.Pool, error) { return s.Pool(ctx, name) })
}

// choose keeps those of the request's vacant claims that it takes over.
func (v *vacancy) choose(r *model.Request, found []model.Claim, definition func(pool string) (*model.Pool, error)) (err error) {
	// Adopted claims are in use, and come first. Of the retained ones the newest wins.
	slices.SortFunc(found, func(x, y model.Claim) int {
		if x.IsRetained() != y.IsRetained() {
			return x.RetainedUntil.Compare(y.RetainedUntil)
		}
		return cmp.Or(y.TouchedAt.Compare(x.TouchedAt), y.CreatedAt.Compare(x.CreatedAt), model.CompareAddresses(&y, &x))
	})
	isOtherKind := func(c model.Claim) bool { return c.Kind.Role() != r.Kind.Role() }
	if len(found) > 0 && !slices.ContainsFunc(found, func(c model.Claim) bool { return !isOtherKind(c) }) {
		return misfitError(&found[0], fmt.Sprintf("the request is for a %s, so it must be released and adopted as one", r.Kind))
	}
	found = slices.DeleteFunc(found, isOtherKind)
	definitions := map[string]*model.Pool{}
	for _, c := range found {
		pool := c.ID.Pool()
		if definitions[pool] == nil {
			if definitions[pool], err = definition(pool); err != nil {
				return err
			}
		}
		misfit := r.Misfit(&c, definitions[pool])
		if misfit == "" && pool != cmp.Or(v.vacantPool(), pool) {
			misfit = fmt.Sprintf("a group draws from one pool, and another of its nodes is in pool %q", v.vacantPool())
		}
		switch {
		case misfit != "" && !c.IsRetained():
			return misfitError(&c, misfit)
		case misfit == "":
			if v.vacant = append(v.vacant, c); r.Kind != model.KindNodeGroup {
				return nil
			}
		}
	}
	return nil
}

func isVacantFor(c *model.Claim, r *model.Request, now time.Time) bool {
	switch {
	case !c.IsVacant() || c.HasLapsed(now) || c.Owner != r.Owner || c.Name == "":
		return false
	case r.Kind == model.KindNodeGroup && !c.IsRetained():
		return c.Kind == model.KindNode && slices.Contains(r.Nodes, c.Name)
	}
	return c.Name == r.Name && (c.Kind == r.Kind || mayBeMistakenFor(c, r.Kind))
}

// mayBeMistakenFor reports whether an adopted claim may be meant for a request of another kind: a
// sheet often does not say. To pass it over would renumber its machine, so it is a misfit.
func mayBeMistakenFor(c *model.Claim, kind model.Kind) bool {
	return !c.IsRetained() && c.Kind != model.KindPrefix && kind != model.KindPrefix && kind != model.KindNodeGroup
}

func misfitError(adopted *model.Claim, misfit string) error {
	return model.Errorf(model.ErrDiffers, "The adopted %s holds %s, and cannot be taken over: %s.", adopted.Describe(), model.JoinFew(adopted.Addresses(), ", "), misfit).
		HeldBy(adopted).Advise(model.FitAdopted, adopted.ID.String())
}

// inherit gives a new claim the addresses of the vacant one, which it returns for the caller to delete.
func (a *allocation) inherit(tx *ledger.Tx, claim *model.Claim) (*model.Claim, error) {
	if a.vacantPool() != claim.ID.Pool() {
		return nil, nil
	}
	vacant, err := tx.Claim(a.vacant[0].ID)
	if err != nil {
		return nil, err
	}
	if vacant == nil || !isVacantFor(vacant, a.request, tx.Clock().Earlier()) {
		return nil, errLookAgain
	}
	kept, misfit := a.request.Inherit(vacant, tx.Pool())
	if misfit != "" {
		return nil, errLookAgain
	}
	claim.Blocks = kept
	if len(vacant.Children) > 0 {
		return nil, misfitError(vacant, "a child pool names it as its parent, so it must be imported")
	}
	if err := tx.Hold(claim, kept); err != nil {
		return nil, err
	}
	return vacant, tx.Free(vacant.ID, vacant.Blocks, model.RestAfter(vacant.Kind))
}
