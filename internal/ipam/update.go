package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// change submits an operation on one claim. edit gets the stored claim, or nil.
func (l *ledger) change(ctx context.Context, id model.ID, alsoReads []string, edit func(d *draft, stored *model.Claim) error) error {
	return l.submit(ctx, l.changeOf(id, alsoReads, edit))
}

func (l *ledger) changeOf(id model.ID, alsoReads []string, edit func(d *draft, stored *model.Claim) error) *operation {
	return &operation{
		subject:  "claim " + id.String(),
		rewrites: true,
		reads:    store.Query{Keys: []string{l.keys.claim(id.Serial())}, Optional: alsoReads},
		apply: func(d *draft) error {
			if err := d.head.checkOpen(l.name); err != nil {
				return err
			}
			stored, err := d.claim(id.Serial())
			if err != nil {
				return err
			}
			return edit(d, stored)
		},
	}
}

func claimNotFound(id model.ID) *model.Error {
	return model.Errorf(model.ErrClaimNotFound, "There is no claim %s. `ipam list --pool %s` shows the pool's claims.", id, id.Pool())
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
	l := s.ledger(held.ID.Pool())
	submit := func() error {
		return s.reclaiming(ctx, func() error { return l.change(ctx, held.ID, nil, u.apply) })
	}
	err := submit()
	if errors.Is(err, errCatalogMoved) {
		err = s.withCatalog(ctx, func(c *catalog) error {
			u.catalog = c
			return submit()
		})
	}
	if err != nil {
		return model.Grant{}, s.explainUpdate(ctx, u.held, err)
	}
	// The update stands. What a failure leaves held here, `ipam check` finds.
	_ = l.freeRest(ctx, held.ID, u.unfreed)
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
		return model.Errorf(model.ErrPoolNotFound, "Claim %s cannot be restored: there is no pool %q in %s.\n"+
			"If that is the wrong store or key prefix, correct it. Otherwise restore the pool first, with frozen = true.", held.ID, held.ID.Pool(), s.Store())
	}
	return err
}

type update struct {
	// held lists only the blocks to keep.
	held    model.Held
	request *model.Request
	count   int
	// catalog is read only to restore a prefix, whose child pools it names.
	catalog *catalog

	grant   model.Grant
	unfreed addrs.Set
}

func (u *update) apply(d *draft, stored *model.Claim) error {
	if err := d.checkUsable(); err != nil {
		return err
	}
	claim := &model.Claim{ID: u.held.ID, Spec: u.request.Spec, Blocks: slices.Clone(u.held.Blocks), MadeBy: model.MadeByTerraform, CreatedAt: u.held.CreatedAt}
	var surplus addrs.Set
	switch {
	case stored == nil && claim.Kind == model.KindPrefix:
		if u.catalog == nil {
			return errCatalogMoved
		}
		if err := d.relyOn(u.catalog); err != nil {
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
		surplus = addrs.SetOfPrefixes(stored.Blocks...).Minus(addrs.SetOfPrefixes(claim.Blocks...))
	}
	claim.Touch(d.now)
	if err := claim.CheckContiguous(); err != nil {
		return err
	}
	wasMarked, err := d.retake(claim)
	if err == nil {
		u.unfreed, err = d.free(claim.ID, surplus)
	}
	if err == nil && len(claim.Blocks) < u.count {
		err = d.extend(claim, u.request, u.count)
	}
	if err != nil {
		return err
	}
	u.grant = model.Grant{Claim: *claim, Pool: d.pool}
	if stored == nil && !wasMarked {
		return d.addClaim(claim)
	}
	d.putClaim(stored, claim)
	return nil
}

// retake makes sure that the claim's blocks are its own, and reports whether any already were.
func (d *draft) retake(claim *model.Claim) (wasMarked bool, err error) {
	block, rival, err := d.firstRival(claim.Blocks, claim.ID)
	if rival != nil {
		return false, takenBy(claim.Kind.Format(block), rival)
	}
	var unmarked []netip.Prefix
	for i := 0; err == nil && i < len(claim.Blocks); i++ {
		block := claim.Blocks[i]
		whole := addrs.Set{netipx.RangeOfPrefix(block)}
		var own []occupancy.Run
		switch own, err = d.ownRuns(claim.ID, whole); {
		case err != nil || (len(own) == 1 && own[0].Range == whole[0]):
		case !d.pool.Offers(claim.Kind, block):
			return false, model.Errorf(model.ErrNotOffered, "Claim %s cannot be restored: in pool %q, %s %s.\n"+
				"Let the pool offer it again, or take a new address with -replace.", claim.ID, d.pool.Name, claim.Kind.Format(block), d.pool.WhyNotOffered(block))
		default:
			unmarked = append(unmarked, block)
		}
	}
	if err != nil {
		return false, err
	}
	return len(unmarked) < len(claim.Blocks), d.hold(claim, unmarked)
}

func (d *draft) extend(claim *model.Claim, r *model.Request, count int) error {
	if d.pool.Frozen {
		return model.Frozen(d.pool.Name)
	}
	families := model.FamiliesOf(claim.Blocks[:1])
	if claim.Kind != model.KindVIPSet {
		families = r.Families
	}
	if reason := d.pool.Lacks(r, families[len(families)-1:]); reason != "" {
		return model.Errorf(model.ErrNotOffered, "Claim %s cannot grow in pool %q: %s.\nAdd such a range to the pool.", claim.ID, d.pool.Name, reason)
	}
	return d.grow(claim, r, families, count)
}

func startsWith(blocks, start []netip.Prefix) bool {
	return len(blocks) >= len(start) && slices.Equal(blocks[:len(start)], start)
}
