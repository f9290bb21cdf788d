package ipam

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// restoreBound records the address of a bearer that has no claim in the store.
func (s *Service) restoreBound(ctx context.Context, b *BindRequest) (model.Grant, error) {
	if b.Bearer.HasOwnID() {
		// A refresh asks the history, which finds out a store that has gone back in time.
		held := b.held(b.Bearer.ID)
		if _, err := s.Refresh(ctx, held); err != nil {
			return model.Grant{}, err
		}
		if err := s.checkOwnStore(ctx, &b.Bearer); err != nil {
			return model.Grant{}, err
		}
		// Its range may have moved to another pool since.
		if grant, err := s.rebind(ctx, b, held.ID); !errors.Is(err, model.ErrNotOffered) {
			return grant, err
		}
	}
	r, host := b.Request, addrs.Host(b.Bearer.Address)
	r.Restore, r.Within, r.Families = []netip.Prefix{host}, nil, nil
	grant, err := s.allocateBound(ctx, b, r)
	if refusal, ok := errors.AsType[*model.Error](err); ok && refusal.Holder != nil && isVacantFor(refusal.Holder, &r, s.Now()) {
		// The address was adopted or retained under this very name.
		r.Restore, r.Asked = nil, host
		return s.allocateBound(ctx, b, r)
	}
	return grant, err
}

func (b *BindRequest) held(id model.ID) model.Held {
	return model.Held{
		ID: id, Kind: b.Request.Kind, Owner: b.Request.Owner, Name: b.Request.Name,
		Blocks: []netip.Prefix{addrs.Host(b.Bearer.Address)}, Mark: b.Bearer.Mark,
	}
}

// rebind makes the claim of an ID the bearer's, whatever the store has left of it.
func (s *Service) rebind(ctx context.Context, b *BindRequest, id model.ID) (model.Grant, error) {
	var grant model.Grant
	mark, err := s.ledger.Update(ctx, ledger.Change{ID: id, Owner: b.Request.Owner, First: true, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if err := tx.CheckUsable(); err != nil {
			return err
		}
		claim, err := b.draft(tx, id, stored)
		if err != nil {
			return err
		}
		touch(tx, claim, 0)
		held := claim.Held()
		wasMarked, err := retake(tx, &held, claim, stored)
		if err != nil {
			return err
		}
		grant = model.Grant{Claim: *claim, Pool: tx.Pool()}
		return save(tx, stored, claim, wasMarked, model.EventRestored)
	}})
	grant.Mark = mark
	return grant, err
}

// draft returns the claim as it is to be.
func (b *BindRequest) draft(tx *ledger.Tx, id model.ID, stored *model.Claim) (*model.Claim, error) {
	switch {
	case stored == nil && !b.Bearer.Address.IsValid():
		return nil, claimNotFound(id)
	case stored == nil:
		return b.draftLost(tx, id, b.held(id).Blocks)
	case !stored.Answers(&b.Bearer):
		return nil, model.Errorf(model.ErrDiffers, "The object has the address %s, but its %s holds %s. Nothing was changed.\n"+
			"If no machine has the second address, release that claim.", b.Bearer.Address, stored.Describe(), stored.Blocks[0].Addr()).HeldBy(stored)
	case stored.MadeBy == model.MadeByRepair:
		return b.draftLost(tx, id, stored.Blocks)
	case stored.MadeBy != model.MadeByController:
		return nil, handedOver(stored)
	}
	claim := *stored
	claim.Spec, claim.Binding, claim.RetainedUntil = b.specFor(stored), stored.Binding.SeenBy(b.Bearer.Copy), time.Time{}
	return &claim, nil
}

// draftLost asks only that the pool serves the namespace: the rest of the request chose an address that is now in use.
func (b *BindRequest) draftLost(tx *ledger.Tx, id model.ID, blocks []netip.Prefix) (*model.Claim, error) {
	r := b.Request
	r.Pool, r.Selector, r.Within, r.Restore = id.Pool(), nil, nil, blocks
	if roles := tx.Pool().Roles; b.HasNoPoolObject && len(roles) > 0 && !slices.Contains(roles, model.KindNode) {
		r.Kind, r.Port = model.KindVIP, model.DefaultPort
	}
	claim := &model.Claim{
		ID: id, Spec: r.Spec, Blocks: blocks, MadeBy: model.MadeByController,
		Binding: &model.Binding{Holder: b.Bearer.Copy}, CreatedAt: tx.Clock().Store,
	}
	return claim, tx.Pool().Admit(&r, model.FamiliesOf(blocks))
}
