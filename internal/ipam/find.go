package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"strings"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Find returns the claim that a reference names: its id, or POOL/ADDRESS.
func (s *Service) Find(ctx context.Context, reference string) (model.Grant, error) {
	pool, address, byAddress := strings.Cut(strings.TrimSpace(reference), "/")
	if !byAddress {
		id, err := model.ParseID(reference)
		if err != nil {
			return model.Grant{}, model.Invalid("id", "%.100q is neither the id of a claim nor POOL/ADDRESS, as in lan/10.0.0.5.", reference)
		}
		return s.Get(ctx, id)
	}
	pool = strings.TrimSpace(pool)
	a, err := model.ParseLooseAddress(address)
	if err = cmp.Or(model.CheckPoolName("id", pool), err); err != nil {
		return model.Grant{}, err
	}
	grant, err := s.holderIn(ctx, pool, addrs.Host(a))
	switch {
	case err != nil:
		return model.Grant{}, s.suggestPools(ctx, err)
	case grant == nil || grant.Owner == "":
		return model.Grant{}, model.Errorf(model.ErrClaimNotFound, "No claim holds %s in pool %q.\nTo bring an address that is in use into the pool, ask for it in a new claim.", a, pool)
	case grant.Group != "":
		return s.Get(ctx, grant.ID)
	}
	return *grant, nil
}

// Get returns the claim with this id.
func (s *Service) Get(ctx context.Context, id model.ID) (grant model.Grant, err error) {
	err = s.ledger.View(ctx, id.Pool(), func(v *ledger.View) error {
		if err := v.CheckUsable(); err != nil {
			return err
		}
		claim, err := v.Claim(id)
		if claim == nil {
			return cmp.Or(err, claimNotFound(id))
		}
		grant = model.Grant{Claim: *claim, Pool: v.Pool(), Mark: v.Mark()}
		return nil
	}, id)
	return grant, s.suggestPools(ctx, err)
}

// holderIn returns a claim that holds a part of the block, or nil.
func (s *Service) holderIn(ctx context.Context, pool string, block netip.Prefix) (grant *model.Grant, err error) {
	err = s.ledger.View(ctx, pool, func(v *ledger.View) error {
		grant = nil
		if err := v.CheckUsable(); err != nil {
			return err
		}
		_, holder, err := v.Conflict(model.ID{}, block)
		if holder != nil && !holder.HasLapsed(s.Now()) {
			if len(holder.Blocks) == 0 {
				holder.Blocks = []netip.Prefix{block}
			}
			grant = &model.Grant{Claim: *holder, Pool: v.Pool(), Mark: v.Mark()}
		}
		return err
	})
	return grant, err
}

// suggestPools adds what the store does hold to an error about a missing pool.
func (s *Service) suggestPools(ctx context.Context, err error) error {
	typed, ok := errors.AsType[*model.Error](err)
	if !ok || typed.Code != model.ErrPoolNotFound {
		return err
	}
	c, catalogErr := s.ledger.Catalog(ctx)
	if catalogErr != nil {
		return err
	}
	return model.Errorf(model.ErrPoolNotFound, "%s\n%s", typed.Detail, c.Inventory()).At(typed.Field)
}
