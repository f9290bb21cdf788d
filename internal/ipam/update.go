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

// Update makes a claim what the request says and renews its lease. What the holder
// remembers stays, and comes back if the store has lost it; growth appends, and shrinking
// releases the tail. A new owner takes the claim over.
func (s *Service) Update(ctx context.Context, held model.Held, r model.Request) (model.Grant, error) {
	return s.update(ctx, &update{service: s, held: held, request: &r, maker: model.MadeByTerraform})
}

type update struct {
	service *Service
	held    model.Held
	request *model.Request
	maker   model.Maker
	// catalog is read only to restore a prefix, whose child pools it names.
	catalog *ledger.Catalog
	// traced is set once the history has been asked about what the store lacks.
	traced bool
	grant  model.Grant
}

// errTraceFirst asks for a refresh before anything is restored, so that a store that has gone
// back in time is found out. It never leaves this package.
var errTraceFirst = model.Errorf(model.ErrClaimNotFound, "The store lacks a part of the claim.")

func (u *update) prepare() error {
	held, r := u.held, u.request
	// These only chose the addresses that are now held.
	r.Kind, r.Pool, r.Asked, r.PrefixLength, r.Restore = held.Kind, "", netip.Prefix{}, 0, nil
	if err := cmp.Or(r.Prepare(), held.Check()); err != nil {
		return err
	}
	if len(held.Blocks) > 0 && len(r.Families) > 0 && r.Families[0] != addrs.FamilyOf(held.Blocks[0].Addr()) {
		return model.Invalid("families", "The first family of claim %s is %s, and cannot change in place.", held.ID, addrs.FamilyOf(held.Blocks[0].Addr()))
	}
	return nil
}

func (s *Service) update(ctx context.Context, u *update) (model.Grant, error) {
	if err := u.prepare(); err != nil {
		return model.Grant{}, err
	}
	held := u.held
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	s.ledger.Witness(held.Mark)
	submit := func() error { return s.reclaiming(ctx, held.ID, func() error { return u.submit(ctx) }) }
	err := submit()
	if errors.Is(err, errTraceFirst) {
		u.traced = true
		if _, err = s.Refresh(ctx, held); err == nil {
			err = submit()
		}
	}
	if errors.Is(err, ledger.ErrCatalogMoved) {
		err = s.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error {
			u.catalog = c
			return submit()
		})
	}
	if err != nil {
		return model.Grant{}, s.explainUpdate(ctx, held, err)
	}
	return u.grant, nil
}

func (u *update) submit(ctx context.Context) (err error) {
	if u.held.Kind == model.KindNodeGroup {
		return u.submitGroup(ctx)
	}
	mark, err := u.service.ledger.Update(ctx, ledger.Change{ID: u.held.ID, Owner: u.request.Owner, Apply: u.apply})
	u.grant.Mark = mark
	return err
}

// checkStored refuses to go on with a record, or the lack of one, that is not the holder's to change.
func (u *update) checkStored(tx *ledger.Tx, stored *model.Claim) error {
	switch err := tx.CheckUsable(); {
	case err != nil:
		return err
	case stored == nil && !tx.Knew(u.held.Mark.UID):
		return u.service.wrongStore(u.held)
	case u.held.WasMergedInto(stored), stored != nil && stored.Owner != u.held.Owner && stored.Owner != u.request.Owner && stored.MadeBy != model.MadeByRepair:
		return handedOver(stored)
	case u.traced || tx.IsRetry():
		// What a retry misses may be the tail that its first attempt gave up.
	case !u.held.Mark.IsZero() && len(u.held.Merging) == 0 && len(u.held.MissingFrom(stored)) > 0:
		return errTraceFirst
	}
	return nil
}

func (u *update) apply(tx *ledger.Tx, stored *model.Claim) error {
	if err := u.checkStored(tx, stored); err != nil {
		return err
	}
	count := u.request.Count(len(u.held.Blocks))
	claim, err := u.draft(tx, stored, count)
	if err != nil {
		return err
	}
	// A restore is never refused for a quota, so what the holder has counts as there.
	before := model.Share{Owner: u.held.Owner, Addresses: claim.Size()}
	if stored != nil && stored.Owner == claim.Owner {
		before.Owner = claim.Owner
	}
	wasMarked, err := retake(tx, &u.held, claim, stored)
	if err == nil && stored != nil {
		surplus := slices.DeleteFunc(slices.Clone(stored.Blocks), func(block netip.Prefix) bool { return slices.Contains(claim.Blocks, block) })
		err = tx.Free(claim.ID, surplus, model.RestAfter(claim.Kind))
	}
	if err == nil {
		err = extend(tx, claim, u.request, count, before)
	}
	if err != nil {
		return err
	}
	u.grant = model.Grant{Claim: *claim, Pool: tx.Pool()}
	return save(tx, stored, claim, wasMarked, model.EventRestored)
}

// draft returns the claim as it is to be, with the blocks that it keeps.
func (u *update) draft(tx *ledger.Tx, stored *model.Claim, count int) (*model.Claim, error) {
	kept := slices.Clone(u.held.Blocks[:min(count, len(u.held.Blocks))])
	claim := &model.Claim{ID: u.held.ID, Spec: u.request.Spec, Blocks: kept, MadeBy: u.maker, CreatedAt: u.held.CreatedAt}
	switch {
	case stored != nil:
		continues(claim, stored)
		if stored.MadeBy != model.MadeByRepair && tx.Recovery() == nil && startsWith(stored.Blocks, kept) {
			// The store may be ahead of the holder, from an attempt whose answer was lost. After a
			// restore it may be behind, with a tail that is another's by now.
			claim.Blocks = slices.Clone(stored.Blocks[:min(count, len(stored.Blocks))])
		}
	case claim.Kind != model.KindPrefix:
	case u.catalog == nil:
		return nil, ledger.ErrCatalogMoved
	default:
		if err := tx.RelyOn(u.catalog); err != nil {
			return nil, err
		}
		claim.Children = u.catalog.ChildrenOf(claim.ID)
	}
	touch(tx, claim, 0)
	return claim, claim.CheckContiguous()
}

// continues gives a new record what it keeps from the one before.
func continues(claim, stored *model.Claim) {
	claim.Revision, claim.Children, claim.ExpiresAt = stored.Revision, stored.Children, stored.ExpiresAt
	if stored.MadeBy != model.MadeByRepair {
		claim.CreatedAt = stored.CreatedAt
	}
}

func extend(tx *ledger.Tx, claim *model.Claim, r *model.Request, count int, before model.Share) error {
	if len(claim.Blocks) >= count {
		return tx.CheckQuotas(before, claim.Share())
	}
	families := model.FamiliesOf(claim.Blocks[:1])
	if claim.Kind != model.KindVIPSet {
		families = r.Families
	}
	if err := checkCanGrow(tx, claim.ID, r, families[len(families)-1]); err != nil {
		return err
	}
	return grow(tx, claim, growth{families: families, count: count}, before)
}

func checkCanGrow(tx *ledger.Tx, id model.ID, r *model.Request, family addrs.Family) error {
	if err := checkOpenToNew(tx); err != nil {
		return err
	}
	if reason := tx.Pool().Lacks(r, []addrs.Family{family}); reason != "" {
		return model.Errorf(model.ErrNotOffered, "Claim %s cannot grow in pool %q: %s.\nAdd such a range to the pool.", id, id.Pool(), reason)
	}
	return nil
}

func startsWith(blocks, start []netip.Prefix) bool {
	return len(blocks) >= len(start) && slices.Equal(blocks[:len(start)], start)
}
