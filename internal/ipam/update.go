package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

func claimNotFound(id model.ID) error {
	return model.Errorf(model.ErrClaimNotFound, "There is no claim %s.", id).Advise(model.ListClaims, id.Pool())
}

// Update makes a claim what the request says and renews its lease. What the holder
// remembers stays, and comes back if the store has lost it; growth appends, and shrinking
// releases the tail. A new owner takes the claim over.
func (s *Service) Update(ctx context.Context, held model.Held, r model.Request) (model.Grant, error) {
	// These only chose the addresses that are now held.
	r.Kind, r.Pool, r.Asked, r.PrefixLength, r.Restore = held.Kind, "", netip.Prefix{}, 0, nil
	if err := cmp.Or(r.Prepare(), held.Check()); err != nil {
		return model.Grant{}, err
	}
	if first := addrs.FamilyOf(held.Blocks[0].Addr()); len(r.Families) > 0 && r.Families[0] != first {
		return model.Grant{}, model.Invalid("families", "The first family of claim %s is %s, and cannot change in place.", held.ID, first)
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	u := &update{held: held, request: &r, count: r.Count(len(held.Blocks))}
	u.held.Blocks = held.Blocks[:min(u.count, len(held.Blocks))]
	submit := func() error {
		return s.reclaiming(ctx, func() error { return s.ledger.Update(ctx, ledger.Change{ID: held.ID, Apply: u.apply}) })
	}
	err := submit()
	if errors.Is(err, ledger.ErrCatalogMoved) {
		err = s.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error {
			u.catalog = c
			return submit()
		})
	}
	if err != nil {
		return model.Grant{}, s.explainUpdate(ctx, u.held, err)
	}
	return u.grant, nil
}

func (s *Service) explainUpdate(ctx context.Context, held model.Held, err error) error {
	if short := shortageOf(err); short != nil {
		return s.noIPs(ctx, []*shortage{short}, nil)
	}
	if errors.Is(err, model.ErrPoolNotFound) || errors.Is(err, model.ErrNotOffered) {
		if finding, refreshErr := s.Refresh(ctx, held); refreshErr == nil && finding.Status == model.StatusTaken {
			return finding.Trouble
		}
	}
	if errors.Is(err, model.ErrPoolNotFound) {
		return model.Errorf(model.ErrPoolNotFound, "Claim %s cannot be restored: there is no pool %q in %s.", held.ID, held.ID.Pool(), s.Store()).Advise(model.RestorePoolFirst)
	}
	return err
}

type update struct {
	// held lists only the blocks to keep.
	held    model.Held
	request *model.Request
	count   int
	// catalog is read only to restore a prefix, whose child pools it names.
	catalog *ledger.Catalog

	grant model.Grant
}

func (u *update) apply(tx *ledger.Tx, stored *model.Claim) error {
	if err := tx.CheckUsable(); err != nil {
		return err
	}
	claim := &model.Claim{ID: u.held.ID, Spec: u.request.Spec, Blocks: slices.Clone(u.held.Blocks), MadeBy: model.MadeByTerraform, CreatedAt: u.held.CreatedAt}
	var surplus []netip.Prefix
	switch {
	case stored == nil && claim.Kind == model.KindPrefix:
		if u.catalog == nil {
			return ledger.ErrCatalogMoved
		}
		if err := tx.RelyOn(u.catalog); err != nil {
			return err
		}
		claim.Children = u.catalog.ChildrenOf(claim.ID)
	case stored == nil:
	case stored.Owner != u.held.Owner && stored.Owner != claim.Owner:
		return handedOver(stored)
	default:
		claim.CreatedAt, claim.Revision, claim.Children = stored.CreatedAt, stored.Revision, stored.Children
		if startsWith(stored.Blocks, claim.Blocks) {
			// The store may be ahead of the holder, from an attempt whose answer was lost.
			claim.Blocks = slices.Clone(stored.Blocks[:min(u.count, len(stored.Blocks))])
		}
		surplus = slices.DeleteFunc(slices.Clone(stored.Blocks), func(block netip.Prefix) bool { return slices.Contains(claim.Blocks, block) })
	}
	claim.Touch(tx.Now())
	if err := claim.CheckContiguous(); err != nil {
		return err
	}
	wasMarked, err := retake(tx, claim)
	if err == nil {
		err = tx.Free(claim.ID, surplus)
	}
	if err == nil && len(claim.Blocks) < u.count {
		err = extend(tx, claim, u.request, u.count)
	}
	if err != nil {
		return err
	}
	u.grant = model.Grant{Claim: *claim, Pool: tx.Pool()}
	if stored == nil && !wasMarked {
		return tx.Add(claim)
	}
	tx.Put(stored, claim)
	return nil
}

// retake makes sure that the claim's blocks are its own, and reports whether any already were.
func retake(tx *ledger.Tx, claim *model.Claim) (wasMarked bool, err error) {
	block, holder, err := tx.Conflict(claim.ID, claim.Blocks...)
	if holder != nil {
		return false, takenBy(claim.Kind.Format(block), holder)
	}
	var unmarked []netip.Prefix
	for i := 0; err == nil && i < len(claim.Blocks); i++ {
		block := claim.Blocks[i]
		var isOwn bool
		switch isOwn, err = tx.Holds(claim.ID, block); {
		case err != nil || isOwn:
		case !tx.Pool().Offers(claim.Kind, block):
			return false, model.Errorf(model.ErrNotOffered, "Claim %s cannot be restored: in pool %q, %s %s.",
				claim.ID, tx.Pool().Name, claim.Kind.Format(block), tx.Pool().WhyNotOffered(block)).Advise(model.OfferOrReplace)
		default:
			unmarked = append(unmarked, block)
		}
	}
	if err != nil {
		return false, err
	}
	return len(unmarked) < len(claim.Blocks), tx.Hold(claim, unmarked)
}

func extend(tx *ledger.Tx, claim *model.Claim, r *model.Request, count int) error {
	if tx.Pool().Frozen {
		return model.Frozen(tx.Pool().Name)
	}
	families := model.FamiliesOf(claim.Blocks[:1])
	if claim.Kind != model.KindVIPSet {
		families = r.Families
	}
	if reason := tx.Pool().Lacks(r, families[len(families)-1:]); reason != "" {
		return model.Errorf(model.ErrNotOffered, "Claim %s cannot grow in pool %q: %s.\nAdd such a range to the pool.", claim.ID, tx.Pool().Name, reason)
	}
	return grow(tx, claim, r, families, count)
}

func startsWith(blocks, start []netip.Prefix) bool {
	return len(blocks) >= len(start) && slices.Equal(blocks[:len(start)], start)
}
