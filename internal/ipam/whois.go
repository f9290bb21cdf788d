package ipam

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Whois returns every claim that holds the address: one for each address space, and one
// more for each delegated prefix around it. The narrowest come first. A claim whose record
// is missing has only its ID and the address. A model.PartialError names the pools that are left out.
func (s *Service) Whois(ctx context.Context, a netip.Addr) (claims []model.Claim, err error) {
	err = s.eachPoolAround(ctx, a, func(pool *model.Pool) error {
		grant, err := s.holderIn(ctx, pool.Name, addrs.Host(a))
		if grant != nil {
			claims = append(claims, grant.Claim)
		}
		return err
	})
	slices.SortStableFunc(claims, func(x, y model.Claim) int { return y.Blocks[0].Bits() - x.Blocks[0].Bits() })
	return claims, err
}

// Standings says what the address is to each pool that has a use for it. There are none if it is in no pool.
func (s *Service) Standings(ctx context.Context, a netip.Addr) (standings []model.Standing, err error) {
	err = s.eachPoolAround(ctx, a, func(pool *model.Pool) error {
		var standing model.Standing
		err := s.ledger.View(ctx, pool.Name, func(v *ledger.View) (err error) {
			standing, err = standingIn(v, pool, a)
			return err
		})
		if err == nil {
			standings = append(standings, standing)
		}
		return err
	})
	return standings, err
}

func standingIn(v *ledger.View, pool *model.Pool, a netip.Addr) (model.Standing, error) {
	standing := model.Standing{Pool: pool.Name, State: pool.StandingOf(a)}
	v, err := v.Settled()
	if err = cmp.Or(err, v.CheckUsable()); err != nil {
		return standing, err
	}
	if _, holder, err := v.Conflict(model.ID{}, addrs.Host(a)); holder != nil || err != nil {
		standing.State = model.StateHeld
		return standing, err
	}
	resting, err := v.Resting(addrs.Set{addrs.One(a)})
	switch {
	case len(resting) == 0 || standing.State != model.StateFree:
	case resting[0].CoolingUntil.IsZero():
		standing.State, standing.Until = model.StateResting, resting[0].Until
	default:
		standing.State, standing.Until = model.StateCooling, resting[0].CoolingUntil
	}
	return standing, err
}

func (s *Service) eachPoolAround(ctx context.Context, a netip.Addr, visit func(*model.Pool) error) error {
	c, err := s.ledger.Catalog(ctx)
	if err == nil {
		err = c.CheckListed()
	}
	if err != nil {
		return err
	}
	passedOver := c.Unreadable()
	for _, pool := range c.Pools() {
		if pool.StandingOf(a) == "" {
			continue
		}
		if err := passedOver.Absorb(pool.Name, visit(pool)); err != nil {
			return err
		}
	}
	return passedOver.OrNil()
}

// WhoisAt returns who held the address at a moment, in each pool, the narrowest first: see
// model.HolderAt. Where the history does not tell, it fails with ErrNoHistory, and never guesses "free".
func (s *Service) WhoisAt(ctx context.Context, a netip.Addr, at time.Time) (holders []model.Event, err error) {
	// The holders of now are read first, so that the history has every change that led to them.
	now, pools := map[string]*model.Claim{}, map[string]bool{}
	err = s.eachPoolAround(ctx, a, func(pool *model.Pool) error {
		grant, err := s.holderIn(ctx, pool.Name, addrs.Host(a))
		if pools[pool.Name] = true; grant != nil {
			now[pool.Name] = &grant.Claim
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	history, err := s.ledger.History(ctx, model.HistoryFilter{Address: a})
	if err != nil {
		return nil, err
	}
	byPool := map[string][]model.Event{}
	for _, e := range history.Events {
		byPool[e.Pool], pools[e.Pool] = append(byPool[e.Pool], e), pools[e.Pool] || e.Concerns(a)
	}
	for _, pool := range slices.Sorted(maps.Keys(pools)) {
		if !pools[pool] {
			continue
		}
		if err := history.CheckTells(pool, at, byPool[pool]); err != nil {
			return nil, err
		}
		if holder := model.HolderAt(a, at, byPool[pool], now[pool]); holder != nil {
			holders = append(holders, *holder)
		}
	}
	slices.SortStableFunc(holders, func(x, y model.Event) int { return y.Blocks[0].Bits() - x.Blocks[0].Bits() })
	return holders, nil
}

// History returns the selected events, oldest first, of deleted pools too. A model.PartialError
// names the pools that are left out.
func (s *Service) History(ctx context.Context, f model.HistoryFilter) (model.History, error) {
	f.Owner, f.Name = model.Normalize(f.Owner), model.Normalize(f.Name)
	if f.Pool != "" {
		if err := model.CheckPoolName("pool", f.Pool); err != nil {
			return model.History{}, err
		}
	}
	history, err := s.ledger.History(ctx, f)
	if _, exists := history.Since[f.Pool]; err == nil && f.Pool != "" && !exists {
		return history, s.suggestPools(ctx, model.PoolNotFound(f.Pool, s.Store()))
	}
	history.Events = slices.DeleteFunc(history.Events, func(e model.Event) bool { return !f.Matches(&e) })
	return history, err
}
