package ipam

import (
	"context"
	"net/netip"
	"slices"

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
	s.ledger.Witness(held.Mark)
	var pool *model.Pool
	err = s.ledger.View(ctx, held.ID.Pool(), func(v *ledger.View) (err error) {
		pool = v.Pool()
		finding, err = s.examine(v, held)
		return err
	}, held.ID)
	if err != nil || finding.Status != model.StatusLost || finding.Trouble.Code == model.ErrWrongStore {
		return finding, err
	}
	trouble, err := s.takenElsewhere(ctx, held, pool)
	if trouble != nil {
		finding = model.Finding{Status: model.StatusTaken, Trouble: trouble}
	}
	return finding, err
}

func (s *Service) examine(v *ledger.View, held model.Held) (model.Finding, error) {
	if err := v.CheckOpen(); err != nil {
		return model.Finding{}, err
	}
	stored, err := storedAs(v, held)
	switch {
	case err != nil:
		return model.Finding{}, err
	case stored == nil && v.Pool() != nil && !v.Knew(held.Mark.UID):
		return model.Finding{Status: model.StatusLost, Trouble: s.wrongStore(held)}, nil
	case stored == nil || stored.MadeBy == model.MadeByRepair:
	case stored.Owner != held.Owner, held.WasMergedInto(stored):
		return model.Finding{Status: model.StatusTaken, Trouble: handedOver(stored)}, nil
	case v.Pool() != nil && !stored.IsRetained() && len(held.MissingFrom(stored)) == 0:
		return found(v, held, stored), nil
	}
	ending, err := s.traceLoss(v, held, stored)
	if err != nil {
		return model.Finding{}, err
	}
	for _, block := range held.Blocks {
		_, holder, err := v.Conflict(held.ID, block)
		if err != nil {
			return model.Finding{}, err
		}
		if holder != nil && !givesWay(v, holder, held) && !slices.Contains(held.Merging, holder.ID) {
			return model.Finding{Status: model.StatusTaken, Trouble: takenBy(&held, block, holder)}, nil
		}
	}
	addresses := model.JoinFew(held.Claim().Addresses(), ", ")
	trouble := model.Errorf(model.ErrClaimNotFound, "Claim %s no longer holds %s in %s, so others could take it.", held.ID, addresses, s.Store()).Advise(model.ApplyAgain)
	if v.Pool() == nil {
		trouble = model.Errorf(model.ErrClaimNotFound, "Claim %s (%s) has lost its pool: %s",
			held.ID, addresses, model.PoolNotFound(held.ID.Pool(), s.Store()).Detail).Advise(model.RestorePoolFirst)
	}
	if ending != nil {
		trouble.Detail += "\nIt was " + ending.Describe() + "."
	}
	return model.Finding{Status: model.StatusLost, Trouble: trouble}, nil
}

func found(v *ledger.View, held model.Held, stored *model.Claim) model.Finding {
	f := model.Finding{Status: stored.Status(v.Clock().Earlier()), Grant: model.Grant{Claim: *stored, Pool: v.Pool(), Mark: v.Mark(), Merging: held.Merging}}
	if f.Grant.Mark.Behind(held.Mark) {
		f.Grant.Mark = held.Mark
	}
	switch {
	case len(held.Merging) > 0:
		f.Status = model.StatusMerging
	case stored.MadeBy != model.MadeByTerraform:
		f.Status = model.StatusImported
	case f.Status == model.StatusHeld && stored.Status(v.Clock().Later()) != model.StatusHeld:
		f.Status = model.StatusExpiring
	}
	return f
}

// traceLoss returns the event in which a claim gave up what its holder misses. If the history
// proves that there was none, the store has gone back in time, and the witnesses are told.
func (s *Service) traceLoss(v *ledger.View, held model.Held, stored *model.Claim) (*model.Event, error) {
	missing := held.MissingFrom(stored)
	if stored != nil && stored.IsRetained() {
		missing = held.Blocks
	}
	if len(missing) == 0 || len(held.Merging) > 0 {
		return nil, nil
	}
	block, now, after := missing[len(missing)-1], v.Mark(), uint64(0)
	isComparable := !held.Mark.IsZero() && held.Mark.UID == now.UID && held.Mark.Epoch == now.Epoch
	if isComparable {
		after = held.Mark.Revision
	}
	ending, isSure, err := v.Ending(held.ID, block.Addr(), after)
	if err != nil || ending != nil || !isSure || !isComparable {
		return ending, err
	}
	// A record that was deleted by hand leaves its addresses marked.
	isMarked, err := v.Holds(held.ID, block)
	if err == nil && !isMarked {
		s.ledger.WitnessLoss(held.Mark)
	}
	return nil, err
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
				return takenBy(&held, block, &holder.Claim), nil
			}
		}
	}
	return nil, nil
}

func takenBy(held *model.Held, block netip.Prefix, holder *model.Claim) *model.Error {
	if i := slices.Index(held.Blocks, block); held.Kind == model.KindNodeGroup && i >= 0 {
		return model.Errorf(model.ErrTaken, "%s, the address of node %q, is now held by %s. Nothing was changed.", block.Addr(), held.Nodes[i], holder.Describe()).
			Advise(model.RenumberNode, held.Nodes[i]).HeldBy(holder)
	}
	return model.Errorf(model.ErrTaken, "%s is now held by %s. Nothing was changed.", held.Kind.Format(block), holder.Describe()).Advise(model.ReplaceOrRelease).HeldBy(holder)
}

func handedOver(stored *model.Claim) *model.Error {
	return model.Errorf(model.ErrTaken, "The claim was handed over: %s is now held as %s. Nothing was changed.",
		model.JoinFew(stored.Addresses(), ", "), stored.Describe()).HeldBy(stored).Advise(model.ReplaceOrRemove)
}
