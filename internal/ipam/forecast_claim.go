package ipam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Claim foresees Service.Claim.
func (f *Forecast) Claim(ctx context.Context, r model.Request) []model.Concern {
	concerns := f.foresee(ctx, model.SeverityFails, func(ctx context.Context) (string, error) { return f.place(ctx, &r, nil) })
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if r.Pool == "" && f.planned != nil {
		if warning := f.planned.NamespaceWarning(r.Namespace); warning != "" && f.isNews(warning) {
			concerns = append(concerns, model.Concern{Err: model.Errorf(model.ErrNoPool, "%s", warning), Severity: model.SeverityNotice})
		}
	}
	return concerns
}

// Replace foresees the release of an owner's claim, and then Service.Claim. Only the new claim
// can have what the old one frees.
func (f *Forecast) Replace(ctx context.Context, id model.ID, owner string, r model.Request) []model.Concern {
	return f.foresee(ctx, model.SeverityDestroys, func(ctx context.Context) (string, error) {
		var old *model.Claim
		err := f.pool(id.Pool()).whole.Run(ctx, func(tx *ledger.Tx) (err error) {
			if old, err = tx.Claim(id); old == nil || old.Owner != owner || old.IsRetained() {
				old = nil
				return err
			}
			// Its child pools are replaced with it.
			if old.Children = nil; old.Retain == 0 {
				return nil
			}
			if err = retire(tx, old, nil); err == nil {
				old, err = tx.Claim(id)
			}
			return err
		})
		if err != nil {
			return id.Pool(), err
		}
		if old != nil && old.IsRetained() {
			others, err := f.vacantOf(ctx, owner)
			if err != nil {
				return id.Pool(), err
			}
			f.vacant[owner], old = append(others, *old), nil
		}
		return f.place(ctx, &r, old)
	})
}

// Update foresees Service.Update, where that needs new addresses or another owner's quota.
func (f *Forecast) Update(ctx context.Context, held model.Held, r model.Request) []model.Concern {
	u := &update{service: f.service, held: held, request: &r, maker: model.MadeByTerraform, traced: true}
	if u.prepare() != nil {
		return nil
	}
	g, added := u.regrouping()
	pins := except(r.Wanted(), held.Blocks)
	if grows := len(added.Nodes)+len(pins) > 0 || r.Count(0) > max(len(held.Blocks), 1); !grows && r.Owner == held.Owner {
		return nil
	}
	pool := held.ID.Pool()
	return f.foresee(ctx, model.SeverityFails, func(ctx context.Context) (string, error) {
		if err := f.findVacant(ctx, g.vacancy, added); err != nil || f.obscure[pool] {
			return pool, err
		}
		g.check = u.checkStored
		err := f.pool(pool).take(ctx, pins, held.Blocks, func(tx *ledger.Tx) (*model.Claim, error) {
			stored, err := tx.Claim(held.ID)
			switch {
			case err != nil:
				return nil, err
			case held.Kind == model.KindNodeGroup:
				group, _, err := g.step(tx, stored)
				return group, err
			case stored == nil && held.Kind == model.KindPrefix:
				return held.Claim(), nil
			}
			err = u.apply(tx, stored)
			return &u.grant.Claim, err
		})
		if short := shortageOf(err); short != nil {
			err = f.noRoom([]*shortage{short})
		}
		return pool, err
	})
}

// vacantOf reads an owner's retained and adopted claims once for all its requests.
func (f *Forecast) vacantOf(ctx context.Context, owner string) ([]model.Claim, error) {
	if claims, ok := f.vacant[owner]; ok {
		return claims, nil
	}
	var claims []model.Claim
	pools, err := f.service.ledger.PoolsWithVacancies(ctx)
	if len(pools) > 0 {
		claims, err = f.service.ledger.Claims(ctx, pools, owner, "", (*model.Claim).IsVacant)
	}
	if model.IsFatal(err) {
		return nil, err
	}
	f.vacant[owner] = claims
	return claims, nil
}

func (f *Forecast) findVacant(ctx context.Context, v *vacancy, r *model.Request) error {
	if r.Pool != "" {
		if hasAny, err := f.pool(r.Pool).hasVacancies(ctx); !hasAny {
			return err
		}
	}
	claims, err := f.vacantOf(ctx, r.Owner)
	if err != nil {
		return err
	}
	own := slices.DeleteFunc(slices.Clone(claims), func(c model.Claim) bool { return !isVacantFor(&c, r, f.service.Now()) })
	return v.choose(r, own, func(name string) (*model.Pool, error) { return f.pool(name).definition(ctx) })
}

// place tries a new claim's pools as allocate does, each after freeing the replaced claim if that lies there.
func (f *Forecast) place(ctx context.Context, r *model.Request, replaced *model.Claim) (subject string, err error) {
	a := &allocation{service: f.service, request: r, maker: model.MadeByTerraform, serial: model.NewSerial()}
	if err := r.PrepareNew(); err != nil {
		return "", err
	}
	if err := f.findVacant(ctx, &a.vacancy, r); err != nil {
		return r.Pool, err
	}
	pools, err := f.candidates(ctx, a)
	var refused refusals
	for _, pool := range pools {
		if f.obscure[pool] {
			return pool, nil
		}
		id := model.NewID(pool, a.serial)
		err = f.pool(pool).take(ctx, r.Wanted(), nil, func(tx *ledger.Tx) (*model.Claim, error) {
			if replaced != nil && replaced.ID.Pool() == pool {
				if err := retire(tx, replaced, nil); err != nil {
					return nil, err
				}
			}
			return a.draw(tx, id)
		})
		if subject = cmp.Or(subject, pool); !refused.passOver(pool, err) {
			break
		}
		if err = cmp.Or(refused.held, refused.quota, refused.other); err == nil && len(refused.full) > 0 {
			err = f.noRoom(refused.full)
		}
		err = cmp.Or(err, model.Frozen(refused.frozen...))
	}
	mayBeServed := f.obscure[""] || (r.Pool == "" && len(f.obscure) > 0)
	if mayBeServed && !errors.Is(err, model.ErrUnavailable) {
		return subject, nil
	}
	return subject, f.explainMissing(ctx, err)
}

func (f *Forecast) candidates(ctx context.Context, a *allocation) (pools []string, err error) {
	if pool := cmp.Or(a.vacantPool(), a.request.Pool); f.dropped[pool] && !f.obscure[pool] {
		return nil, model.Errorf(model.ErrNoPool, "Pool %q is replaced by this plan.\nRefer to the pool's id, so that the claim follows it.", pool)
	} else if pool != "" {
		return []string{pool}, nil
	}
	c, err := f.catalog(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := c.Choose(a.request, f.service.Store())
	for _, pool := range chosen.Pools {
		pools = append(pools, pool.Name)
	}
	a.families = chosen.Families
	return pools, err
}

func (f *Forecast) explainMissing(ctx context.Context, err error) error {
	if !errors.Is(err, model.ErrPoolNotFound) {
		return err
	}
	detail := model.DetailOf(err)
	if c, err := f.catalog(ctx); err == nil {
		detail += "\n" + c.Inventory()
	}
	return model.Errorf(model.ErrPoolNotFound, "%s\nIf this plan makes that pool, refer to its id, so that it is made first.", detail)
}

// noRoom sets what the plan needs against what the pools had before it.
func (f *Forecast) noRoom(full []*shortage) error {
	var (
		names, lacks []string
		taken, free  addrs.Count
	)
	for _, short := range full {
		names, lacks = append(names, fmt.Sprintf("%q", short.pool.Name)), append(lacks, fmt.Sprintf("pool %q has no %s", short.pool.Name, short.wanted))
		taken, free = taken.Add(f.pool(short.pool.Name).taken[short.family.Index()]), free.Add(short.usage.Free)
	}
	refusal := model.Errorf(model.ErrNoIPs, "With the %s addresses that this plan takes before, %s.", taken, model.JoinFew(lacks, "; "))
	if needed := addrs.CountOf(uint64(full[0].need.singles)); free.Less(needed) {
		refusal.Detail = fmt.Sprintf("Pool %s has no room for this plan's %s addresses: it needs at least %s, and %s are free.",
			strings.Join(names, " with "), full[0].family.Title(), taken.Add(needed), taken.Add(free))
	}
	return refusal.Advise(model.ReleaseSome, full[0].pool.Name)
}
