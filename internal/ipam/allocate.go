package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/addrs"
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
		err = s.withCatalog(ctx, func(c *catalog) error { return a.tryCandidates(ctx, c) })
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
	catalog  *catalog
	families []addrs.Family
	// guard, if set, makes the name unique. It gets the pools and the position being tried.
	guard func(pools []string, at int) *nameGuard
	grant model.Grant
}

func (a *allocation) tryCandidates(ctx context.Context, c *catalog) error {
	if err := c.checkWhole(); err != nil {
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
	l, id := a.service.ledger(pool), model.NewID(pool, a.serial)
	op := &operation{subject: "claim " + id.String(), readsWhenRetried: []string{l.keys.claim(a.serial)}}
	if guard != nil {
		op.reads.Optional = guard.keys()
	}
	var grant model.Grant
	op.apply = func(d *draft) error {
		claim, err := a.apply(d, id, guard)
		if err == nil {
			grant = model.Grant{Claim: *claim, Pool: d.pool}
		}
		return err
	}
	err := l.submit(ctx, op)
	if err == nil {
		a.grant = grant
	}
	return err
}

func (a *allocation) apply(d *draft, id model.ID, guard *nameGuard) (*model.Claim, error) {
	if d.retried && d.pool != nil {
		if claim, err := d.claim(id.Serial()); claim != nil || err != nil {
			return claim, err
		}
	}
	if a.catalog != nil {
		if err := d.relyOn(a.catalog); err != nil {
			return nil, err
		}
	}
	if guard != nil {
		if err := guard.enforce(d); err != nil {
			return nil, err
		}
	}
	return a.draw(d, id)
}

// draw makes the claim in a draft.
func (a *allocation) draw(d *draft, id model.ID) (*model.Claim, error) {
	if err := d.checkUsable(); err != nil {
		return nil, err
	}
	r, families := a.request, a.families
	if families == nil {
		families = r.FamiliesIn(d.pool)
	}
	if err := d.pool.Admit(r, families); err != nil {
		return nil, err
	}
	claim := &model.Claim{ID: id, Spec: r.Spec, Blocks: slices.Clone(r.Wanted()), MadeBy: a.maker, CreatedAt: d.now}
	claim.Touch(d.now)
	count := len(families)
	if r.Kind == model.KindVIPSet {
		count = r.Count(model.DefaultSetSize)
	}
	if err := cmp.Or(claim.CheckContiguous(), d.takeAsked(claim)); err != nil {
		return nil, err
	}
	if err := d.grow(claim, r, families, count); err != nil {
		return nil, err
	}
	return claim, d.addClaim(claim)
}

// takeAsked holds the blocks that a new claim asked for. Asking overrides the reuse delay.
func (d *draft) takeAsked(claim *model.Claim) error {
	block, rival, err := d.firstRival(claim.Blocks, claim.ID)
	if rival != nil {
		return model.Errorf(model.ErrHeld, "%s in pool %q is held by %s.\nAsk for another, or release that claim if it is no longer in use.",
			claim.Kind.Format(block), d.pool.Name, rival.Describe()).HeldBy(rival)
	}
	if err != nil || len(claim.Blocks) == 0 {
		return err
	}
	return d.hold(claim, claim.Blocks)
}

// firstRival returns the first of the blocks that another claim holds a part of, and that claim.
func (v *view) firstRival(blocks []netip.Prefix, own model.ID) (netip.Prefix, *model.Claim, error) {
	for _, block := range blocks {
		if rival, err := v.rival(block, own); rival != nil || err != nil {
			return block, rival, err
		}
	}
	return netip.Prefix{}, nil, nil
}
