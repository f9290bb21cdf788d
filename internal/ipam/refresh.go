package ipam

import (
	"context"
	"net/netip"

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
	l := s.ledger(held.ID.Pool())
	err = l.inspect(ctx, []string{l.keys.claim(held.ID.Serial())}, func(v *view) (err error) {
		pool = v.pool
		finding, err = v.find(held)
		return err
	})
	if err != nil || finding.Status != model.StatusLost {
		return finding, err
	}
	trouble, err := s.takenElsewhere(ctx, held, pool)
	if trouble != nil {
		finding = model.Finding{Status: model.StatusTaken, Trouble: trouble}
	}
	return finding, err
}

func (v *view) find(held model.Held) (model.Finding, error) {
	if err := v.head.checkOpen(v.ledger.name); err != nil {
		return model.Finding{}, err
	}
	stored, err := v.claim(held.ID.Serial())
	switch {
	case err != nil:
		return model.Finding{}, err
	case stored != nil && stored.Owner != held.Owner:
		return model.Finding{Status: model.StatusTaken, Trouble: handedOver(stored)}, nil
	case stored != nil && v.pool != nil && startsWith(stored.Blocks, held.Blocks):
		return model.Finding{Status: stored.Status(v.now), Grant: model.Grant{Claim: *stored, Pool: v.pool}}, nil
	}
	block, rival, err := v.firstRival(held.Blocks, held.ID)
	if rival != nil {
		return model.Finding{Status: model.StatusTaken, Trouble: takenBy(held.Kind.Format(block), rival)}, nil
	}
	const next = "The next apply claims the same addresses again, if the pool still offers them."
	addresses := model.JoinFew(held.Claim().Addresses(), ", ")
	trouble := model.Errorf(model.ErrClaimNotFound, "Claim %s no longer holds %s in %s, so others could take it.\n%s", held.ID, addresses, v.ledger.service.Store(), next)
	if v.pool == nil {
		trouble = model.Errorf(model.ErrClaimNotFound, "Claim %s (%s) has lost its pool: %s\n"+
			"If that is the wrong store or key prefix, correct it. Otherwise restore the pool with frozen = true. %s",
			held.ID, addresses, v.ledger.service.poolNotFound(held.ID.Pool()).Detail, next)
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
	c, err := s.currentCatalog(ctx)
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
			rival, err := s.holderIn(ctx, other.Name, block)
			if err != nil {
				return nil, err
			}
			// A prefix around the block may be the very one that the claim's pool hangs from.
			if rival != nil && (rival.Kind != model.KindPrefix || rival.Blocks[0].Bits() > block.Bits() || (own != nil && !isAncestor)) {
				return takenBy(held.Kind.Format(block), &rival.Claim), nil
			}
		}
	}
	return nil, nil
}

const remedyTaken = "Nothing was changed. Apply with -replace to take a new address, or release the other claim if it is not in use."

func takenBy(address string, rival *model.Claim) *model.Error {
	return model.Errorf(model.ErrTaken, "%s is now held by %s.\n%s", address, rival.Describe(), remedyTaken).HeldBy(rival)
}

func handedOver(stored *model.Claim) *model.Error {
	return model.Errorf(model.ErrTaken, "The claim was handed over: %s is now held as %s.\n"+
		"Nothing was changed. Apply with -replace to take a new address, or remove the resource: destroying it frees nothing.",
		model.JoinFew(stored.Addresses(), ", "), stored.Describe()).HeldBy(stored)
}
