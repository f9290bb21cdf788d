package ipam

import (
	"context"
	"errors"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Claim makes a new claim for Terraform, all or nothing. Its identity is its random id,
// so two calls with the same request make two claims.
func (s *Service) Claim(ctx context.Context, r model.Request) (model.Grant, error) {
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	a := &allocation{service: s, request: &r, maker: model.MadeByTerraform, serial: model.NewSerial()}
	var err error
	if r.Pool != "" {
		err = a.tryInOrder(ctx, []string{r.Pool})
	} else {
		err = s.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error { return a.tryCandidates(ctx, c) })
	}
	return a.grant, s.suggestPools(ctx, err)
}

// allocation is one request on its way through its candidate pools. It keeps one serial
// throughout, and each attempt is settled before the next begins.
type allocation struct {
	service *Service
	request *model.Request
	maker   model.Maker
	serial  model.Serial
	// catalog and families are set when the pools were chosen.
	catalog  *ledger.Catalog
	families []addrs.Family
	// guard, if set, makes the name unique. It gets the pools and the position being tried.
	guard func(pools []string, at int) *nameGuard
	grant model.Grant
}

func (a *allocation) tryCandidates(ctx context.Context, c *ledger.Catalog) error {
	if err := c.CheckWhole(); err != nil {
		return err
	}
	chosen, err := c.Choose(a.request, a.service.Store())
	if err != nil {
		return err
	}
	a.catalog, a.families = c, chosen.Families
	names := make([]string, len(chosen.Pools))
	for i, pool := range chosen.Pools {
		names[i] = pool.Name
	}
	return a.tryInOrder(ctx, names)
}

func (a *allocation) tryInOrder(ctx context.Context, pools []string) error {
	var (
		full        []*shortage
		frozenPools []string
		held        error
	)
	var screened map[string]*shortage
	for i, pool := range pools {
		if _, isScreened := screened[pool]; !isScreened && len(full) >= screenAfter {
			screened = a.screen(ctx, pools[i:min(i+screenWidth, i+len(full), len(pools))])
		}
		if short := screened[pool]; short != nil {
			full = append(full, short)
			continue
		}
		var guard *nameGuard
		if a.guard != nil {
			guard = a.guard(pools, i)
		}
		err := a.service.reclaiming(ctx, func() error { return a.try(ctx, pool, guard) })
		switch {
		case shortageOf(err) != nil:
			full = append(full, shortageOf(err))
		case errors.Is(err, model.ErrFrozen):
			frozenPools = append(frozenPools, pool)
		case errors.Is(err, model.ErrHeld):
			// A selected child pool may offer what its parent has delegated.
			held = err
		default:
			return err
		}
	}
	switch {
	case held != nil:
		return held
	case len(full) == 0:
		return model.Frozen(frozenPools...)
	}
	return a.service.noIPs(ctx, full, frozenPools)
}

func (a *allocation) try(ctx context.Context, pool string, guard *nameGuard) error {
	var grant model.Grant
	id := model.NewID(pool, a.serial)
	err := a.service.ledger.Update(ctx, ledger.Change{ID: id, IsNew: true, Names: guard.names(), Apply: func(tx *ledger.Tx, claim *model.Claim) (err error) {
		if claim == nil {
			claim, err = a.apply(tx, id, guard)
		}
		if err == nil {
			grant = model.Grant{Claim: *claim, Pool: tx.Pool()}
		}
		return err
	}})
	if guard.dropDenied(a.service.ledger.DeniedPool(err)) {
		return a.try(ctx, pool, guard)
	}
	if err == nil {
		a.grant = grant
	}
	return err
}

func (a *allocation) apply(tx *ledger.Tx, id model.ID, guard *nameGuard) (*model.Claim, error) {
	if a.catalog != nil {
		if err := tx.RelyOn(a.catalog); err != nil {
			return nil, err
		}
	}
	if err := guard.enforce(tx); err != nil {
		return nil, err
	}
	return a.draw(tx, id)
}

// draw makes the claim in a transaction.
func (a *allocation) draw(tx *ledger.Tx, id model.ID) (*model.Claim, error) {
	if err := tx.CheckUsable(); err != nil {
		return nil, err
	}
	r, families := a.request, a.families
	if families == nil {
		families = r.FamiliesIn(tx.Pool())
	}
	if err := tx.Pool().Admit(r, families); err != nil {
		return nil, err
	}
	claim := &model.Claim{ID: id, Spec: r.Spec, Blocks: slices.Clone(r.Wanted()), MadeBy: a.maker, CreatedAt: tx.Now()}
	claim.Touch(tx.Now())
	count := len(families)
	if r.Kind == model.KindVIPSet {
		count = r.Count(model.DefaultSetSize)
	}
	if err := claim.CheckContiguous(); err != nil {
		return nil, err
	}
	if err := takeAsked(tx, claim); err != nil {
		return nil, err
	}
	if err := grow(tx, claim, r, families, count); err != nil {
		return nil, err
	}
	return claim, tx.Add(claim)
}

// takeAsked holds the blocks that a new claim asked for. Asking overrides the reuse delay.
func takeAsked(tx *ledger.Tx, claim *model.Claim) error {
	block, holder, err := tx.Conflict(claim.ID, claim.Blocks...)
	if holder != nil {
		return model.Errorf(model.ErrHeld, "%s in pool %q is held by %s.\nAsk for another, or release that claim if it is no longer in use.",
			claim.Kind.Format(block), tx.Pool().Name, holder.Describe()).HeldBy(holder)
	}
	if err != nil || len(claim.Blocks) == 0 {
		return err
	}
	return tx.Hold(claim, claim.Blocks)
}
