package ipam

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/addrs"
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
	}
	return *grant, nil
}

// Get returns the claim with this id.
func (s *Service) Get(ctx context.Context, id model.ID) (grant model.Grant, err error) {
	l := s.ledger(id.Pool())
	err = l.inspect(ctx, []string{l.keys.claim(id.Serial())}, func(v *view) error {
		if err := v.checkUsable(); err != nil {
			return err
		}
		claim, err := v.claim(id.Serial())
		if claim == nil {
			return cmp.Or[error](err, claimNotFound(id))
		}
		grant = model.Grant{Claim: *claim, Pool: v.pool}
		return nil
	})
	return grant, s.suggestPools(ctx, err)
}

// Whois returns every claim that holds the address: one for each address space, and one
// more for each delegated prefix around it. The narrowest come first. A claim whose record
// is missing has only its ID and the address.
func (s *Service) Whois(ctx context.Context, a netip.Addr) ([]model.Claim, error) {
	c, err := s.wholeCatalog(ctx)
	if err != nil {
		return nil, err
	}
	var claims []model.Claim
	for _, pool := range c.Pools() {
		if !pool.Offered().Covers(addrs.One(a)) {
			continue
		}
		grant, err := s.holderIn(ctx, pool.Name, addrs.Host(a))
		if err != nil {
			return nil, err
		}
		if grant != nil {
			claims = append(claims, grant.Claim)
		}
	}
	slices.SortStableFunc(claims, func(x, y model.Claim) int { return y.Blocks[0].Bits() - x.Blocks[0].Bits() })
	return claims, nil
}

// holderIn returns a claim that holds a part of the block, or nil.
func (s *Service) holderIn(ctx context.Context, pool string, block netip.Prefix) (grant *model.Grant, err error) {
	err = s.ledger(pool).inspect(ctx, nil, func(v *view) error {
		grant = nil
		if err := v.checkUsable(); err != nil {
			return err
		}
		holder, err := v.rival(block, model.ID{})
		if holder != nil {
			if holder.Blocks == nil {
				holder.Blocks = []netip.Prefix{block}
			}
			grant = &model.Grant{Claim: *holder, Pool: v.pool}
		}
		return err
	})
	return grant, err
}

func (s *Service) wholeCatalog(ctx context.Context) (*catalog, error) {
	c, err := s.currentCatalog(ctx)
	if err != nil {
		return nil, err
	}
	return c, c.checkWhole()
}
