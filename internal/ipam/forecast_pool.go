package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// poolForecast is one pool as the plan so far leaves it.
type poolForecast struct {
	service *Service
	name    string
	// whole has every change. picksFirst is the order in which pins lose, and so has none of
	// them; the steps in pending are run on it only once there is a pin.
	whole, picksFirst *ledger.Rehearsal
	pending           []func(*ledger.Tx) error
	// pinned is what the plan asks for, and picked what it may be given.
	pinned, picked []netip.Prefix
	// taken counts the plan's new addresses, by family.
	taken        [2]addrs.Count
	hasReclaimed bool
}

func (f *Forecast) pool(name string) *poolForecast {
	if f.pools[name] == nil {
		l := f.service.ledger
		f.pools[name] = &poolForecast{service: f.service, name: name, whole: l.Rehearse(name), picksFirst: l.Rehearse(name)}
	}
	return f.pools[name]
}

func (p *poolForecast) definition(ctx context.Context) (pool *model.Pool, err error) {
	err = p.whole.Run(ctx, func(tx *ledger.Tx) error {
		pool = tx.Pool()
		return tx.CheckUsable()
	})
	return pool, err
}

func (p *poolForecast) hasVacancies(ctx context.Context) (hasAny bool, err error) {
	err = p.whole.Run(ctx, func(tx *ledger.Tx) error {
		hasAny = tx.HasVacancies()
		return nil
	})
	return hasAny, err
}

// run takes a step that both orders share.
func (p *poolForecast) run(ctx context.Context, step func(*ledger.Tx) error) error {
	err := p.whole.Run(ctx, step)
	if err == nil {
		p.pending = append(p.pending, step)
	}
	return err
}

func (p *poolForecast) assume(ctx context.Context, pool *model.Pool) error {
	return p.run(ctx, func(tx *ledger.Tx) error { return tx.Assume(ctx, pool) })
}

// take rehearses a change that asks for the pins, and returns a claim that had the blocks before.
func (p *poolForecast) take(ctx context.Context, pins, before []netip.Prefix, change func(*ledger.Tx) (*model.Claim, error)) error {
	var gained []netip.Prefix
	step := func(tx *ledger.Tx) error {
		claim, err := change(tx)
		if err == nil {
			gained = except(claim.Blocks, before)
		}
		return err
	}
	err := p.whole.Run(ctx, step)
	if short := shortageOf(err); short != nil && short.pool.ReclaimExpired && !p.hasReclaimed {
		if err = p.reclaim(ctx); err == nil {
			err = p.whole.Run(ctx, step)
		}
	}
	if twice := firstOverlap(pins, p.pinned); twice.IsValid() && errors.Is(err, model.ErrHeld) {
		return model.Errorf(model.ErrHeld, "Two claims of this plan ask for %s in pool %q.\nGive one of them another.", formatBlock(twice), p.name)
	}
	if errors.Is(err, model.ErrHeld) {
		return cmp.Or(p.race(pins), err)
	}
	if err != nil {
		return err
	}
	for _, block := range gained {
		family := addrs.FamilyOf(block.Addr()).Index()
		p.taken[family] = p.taken[family].Add(addrs.Size(netipx.RangeOfPrefix(block)))
	}
	p.pinned, p.picked = append(p.pinned, pins...), append(p.picked, except(gained, pins)...)
	if len(pins) == 0 {
		p.pending = append(p.pending, func(tx *ledger.Tx) error {
			err := step(tx)
			if err == nil {
				p.picked = append(p.picked, gained...)
			}
			return err
		})
	}
	return p.checkRaces(ctx)
}

// checkRaces looks for a pin that a pick takes if it comes first.
func (p *poolForecast) checkRaces(ctx context.Context) error {
	if len(p.pinned) == 0 || len(p.picked) == 0 {
		return nil
	}
	for _, step := range p.pending {
		// A refusal in this order only means that nothing more is picked.
		_ = p.picksFirst.Run(ctx, step)
	}
	p.pending = nil
	return p.race(p.pinned)
}

func (p *poolForecast) race(pins []netip.Prefix) error {
	pin := firstOverlap(pins, p.picked)
	if !pin.IsValid() {
		return nil
	}
	return model.Errorf(model.ErrPinRace, "A claim of this plan asks for %s, and another may pick it from pool %q first.", formatBlock(pin), p.name).Advise(model.PinFirst)
}

func (p *poolForecast) reclaim(ctx context.Context) error {
	p.hasReclaimed = true
	expired, err := p.service.Records(ctx, model.Filter{Pool: p.name, Expired: true})
	for i := 0; err == nil && i < len(expired); i++ {
		if claim := &expired[i]; len(claim.Children) == 0 {
			err = p.run(ctx, func(tx *ledger.Tx) error { return remove(tx, claim, nil, model.EventCollected, model.RestAfterSeizure) })
		}
	}
	return err
}

func firstOverlap(blocks, others []netip.Prefix) netip.Prefix {
	if len(blocks) > 0 {
		set := addrs.SetOfPrefixes(others...)
		if i := slices.IndexFunc(blocks, func(block netip.Prefix) bool { return len(set.Clip(netipx.RangeOfPrefix(block))) > 0 }); i >= 0 {
			return blocks[i]
		}
	}
	return netip.Prefix{}
}

func formatBlock(block netip.Prefix) string {
	return addrs.Entry{Range: netipx.RangeOfPrefix(block), IsCIDR: !block.IsSingleIP()}.String()
}
