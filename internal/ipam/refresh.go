package ipam

import (
	"context"
	"net/netip"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"

	"go4.org/netipx"
)

// Refresh looks a claim up and writes nothing. It never reports other addresses in place
// of the remembered ones: a claim that lacks any of them is lost or taken.
func (s *Service) Refresh(ctx context.Context, held model.Held) (finding model.Finding, err error) {
	if err := held.Check(); err != nil {
		return model.Finding{}, err
	}
	var pool *model.Pool
	err = s.ledger.View(ctx, held.ID.Pool(), func(v *ledger.View) (err error) {
		pool = v.Pool()
		finding, err = s.find(v, held)
		return err
	}, held.ID)
	if err != nil || finding.Status != model.StatusLost {
		return finding, err
	}
	trouble, err := s.takenElsewhere(ctx, held, pool)
	if trouble != nil {
		finding = model.Finding{Status: model.StatusTaken, Trouble: trouble}
	}
	return finding, err
}

func (s *Service) find(v *ledger.View, held model.Held) (model.Finding, error) {
	if err := v.CheckOpen(); err != nil {
		return model.Finding{}, err
	}
	stored, err := v.Claim(held.ID)
	switch {
	case err != nil:
		return model.Finding{}, err
	case stored != nil && stored.Owner != held.Owner:
		return model.Finding{Status: model.StatusTaken, Trouble: handedOver(stored)}, nil
	case stored != nil && v.Pool() != nil && startsWith(stored.Blocks, held.Blocks):
		return model.Finding{Status: stored.Status(v.Now()), Grant: model.Grant{Claim: *stored, Pool: v.Pool()}}, nil
	}
	block, holder, err := v.Conflict(held.ID, held.Blocks...)
	if holder != nil {
		return model.Finding{Status: model.StatusTaken, Trouble: takenBy(held.Kind.Format(block), holder)}, nil
	}
	addresses := model.JoinFew(held.Claim().Addresses(), ", ")
	trouble := model.Errorf(model.ErrClaimNotFound, "Claim %s no longer holds %s in %s, so others could take it.", held.ID, addresses, s.Store()).Advise(model.ApplyAgain)
	if v.Pool() == nil {
		trouble = model.Errorf(model.ErrClaimNotFound, "Claim %s (%s) has lost its pool: %s",
			held.ID, addresses, model.PoolNotFound(held.ID.Pool(), s.Store()).Detail).Advise(model.RestorePoolFirst)
	}
	return model.Finding{Status: model.StatusLost, Trouble: trouble}, err
}

// takenElsewhere looks for a holder in the other pools of the address space, to which a
// range may have moved. own is the claim's pool, or nil if that is gone.
func (s *Service) takenElsewhere(ctx context.Context, held model.Held, own *model.Pool) (*model.Error, error) {
	var moved []netip.Prefix
	for _, block := range held.Blocks {
		if own == nil || !own.Offers(held.Kind, block) {
			moved = append(moved, block)
		}
	}
	if len(moved) == 0 {
		return nil, nil
	}
	space := held.AddressSpace
	if own != nil {
		space = own.AddressSpace
	}
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, other := range c.Pools() {
		_, isAncestor := c.DescendsFrom(own, other.Name)
		child, isDescendant := c.DescendsFrom(other, held.ID.Pool())
		if other.Name == held.ID.Pool() || other.AddressSpace != space || (isDescendant && child.Parent == held.ID) {
			continue
		}
		for _, block := range moved {
			if len(other.Offered().Clip(netipx.RangeOfPrefix(block))) == 0 {
				continue
			}
			holder, err := s.holderIn(ctx, other.Name, block)
			if err != nil {
				return nil, err
			}
			// A prefix around the block may be the very one that the claim's pool hangs from.
			if holder != nil && (holder.Kind != model.KindPrefix || holder.Blocks[0].Bits() > block.Bits() || (own != nil && !isAncestor)) {
				return takenBy(held.Kind.Format(block), &holder.Claim), nil
			}
		}
	}
	return nil, nil
}

func takenBy(address string, holder *model.Claim) *model.Error {
	return model.Errorf(model.ErrTaken, "%s is now held by %s. Nothing was changed.", address, holder.Describe()).Advise(model.ReplaceOrRelease).HeldBy(holder)
}

func handedOver(stored *model.Claim) *model.Error {
	return model.Errorf(model.ErrTaken, "The claim was handed over: %s is now held as %s. Nothing was changed.",
		model.JoinFew(stored.Addresses(), ", "), stored.Describe()).HeldBy(stored).Advise(model.ReplaceOrRemove)
}
