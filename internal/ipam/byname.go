package ipam

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// maxWatchedPools is how many pools one transaction can watch a name in.
const maxWatchedPools = 32

// ClaimByName makes a claim for the command. The same owner, kind and name again renews
// and returns the same claim, or fails if the request differs.
func (s *Service) ClaimByName(ctx context.Context, r model.Request) (model.Grant, error) {
	if r.Name == "" {
		return model.Grant{}, model.Invalid("name", "A claim made by the command needs a name, by which it is found again.")
	}
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	a := &allocation{service: s, request: &r, maker: model.MadeByCommand, serial: model.NewSerial()}
	for {
		err := s.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error { return a.tryUnlessNamed(ctx, c) })
		refusal, _ := errors.AsType[*model.Error](err)
		if !errors.Is(err, errNameInUse) {
			return a.grant, s.suggestPools(ctx, err)
		}
		// A claim that is freed between the two steps is made anew.
		if grant, err := s.repeat(ctx, refusal.Holder.ID, &r); !errors.Is(err, model.ErrClaimNotFound) {
			return grant, err
		}
	}
}

// errNameInUse never leaves ClaimByName.
const errNameInUse model.Code = "Name is in use"

func (a *allocation) tryUnlessNamed(ctx context.Context, c *ledger.Catalog) error {
	if err := c.CheckListed(); err != nil {
		return err
	}
	spec, everywhere := &a.request.Spec, c.Names()
	isWatched := len(everywhere) <= maxWatchedPools
	if !isWatched {
		if err := a.service.checkNameUnused(ctx, c, spec); err != nil {
			return err
		}
	}
	a.catalog = c
	a.guard = func(pools []string, at int) *nameGuard {
		if isWatched {
			return &nameGuard{spec: spec, watched: everywhere, guarded: without(pools, pools[at])}
		}
		near := pools[max(at-maxWatchedPools/2, 0):min(at+maxWatchedPools/2, len(pools))]
		return &nameGuard{spec: spec, watched: near, guarded: without(near, pools[at])}
	}
	if a.request.Pool != "" {
		return a.tryInOrder(ctx, []string{a.request.Pool})
	}
	err := a.tryCandidates(ctx, c)
	if errors.Is(err, model.ErrNoPool) && isWatched {
		// The name may have its claim in a pool that no longer takes new ones.
		return cmp.Or(a.service.checkNameUnused(ctx, c, spec), err)
	}
	return err
}

// nameGuard keeps an owner, kind and name to one command-made claim. A nil one guards nothing.
type nameGuard struct {
	spec *model.Spec
	// The name is looked for in the watched pools. The guarded ones are the others where the
	// same request, running elsewhere, could land meanwhile: the transaction checks them.
	watched, guarded []string
}

func (g *nameGuard) names() (names []ledger.Name) {
	for i := 0; g != nil && i < len(g.watched); i++ {
		names = append(names, ledger.Name{Pool: g.watched[i], Spec: g.spec})
	}
	return names
}

func (g *nameGuard) enforce(tx *ledger.Tx) error {
	for _, name := range g.names() {
		id, err := tx.Named(name)
		if err != nil {
			return err
		}
		if !id.IsZero() {
			return nameInUse(id)
		}
		if slices.Contains(g.guarded, name.Pool) {
			tx.Exclude(name)
		}
	}
	return nil
}

// dropDenied stops guarding a pool that the token may not write, and reports whether it was guarded.
func (g *nameGuard) dropDenied(pool string) bool {
	if g == nil || !slices.Contains(g.guarded, pool) {
		return false
	}
	g.guarded = without(g.guarded, pool)
	return true
}

func without(pools []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(pools), func(other string) bool { return other == pool })
}

func nameInUse(id model.ID) error {
	return model.Errorf(errNameInUse, "The name belongs to claim %s.", id).HeldBy(&model.Claim{ID: id})
}

// checkNameUnused looks for the name in every pool.
func (s *Service) checkNameUnused(ctx context.Context, c *ledger.Catalog, spec *model.Spec) error {
	claims, err := s.ledger.Claims(ctx, c.Names(), spec.Owner, spec.Name, func(c *model.Claim) bool { return c.HasCommandName(spec) })
	if len(claims) > 0 {
		return nameInUse(claims[0].ID)
	}
	return err
}

// repeat renews the claim that a name already has.
func (s *Service) repeat(ctx context.Context, id model.ID, r *model.Request) (grant model.Grant, err error) {
	name := ledger.Name{Pool: id.Pool(), Spec: &r.Spec}
	err = s.ledger.Update(ctx, ledger.Change{ID: id, Names: []ledger.Name{name}, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if stored == nil || !stored.HasCommandName(&r.Spec) {
			return cmp.Or(tx.CheckNamed(name, id), claimNotFound(id))
		}
		if err := cmp.Or(tx.CheckUsable(), r.CheckSameAs(stored)); err != nil {
			return err
		}
		claim := *stored
		claim.TTL = cmp.Or(r.TTL, claim.TTL)
		claim.Touch(tx.Now())
		tx.Put(stored, &claim)
		grant = model.Grant{Claim: claim, Pool: tx.Pool()}
		return nil
	}})
	return grant, err
}
