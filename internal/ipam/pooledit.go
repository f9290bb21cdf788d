package ipam

import (
	"cmp"
	"context"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// CreatePool makes a pool with a new UID.
func (s *Service) CreatePool(ctx context.Context, d model.Definition) (*model.Pool, error) {
	d.UID = model.NewSerial().String()
	return s.putPool(ctx, d, true)
}

// UpdatePool changes the pool that has d's name and UID. If that pool has vanished, it is
// restored, recovering, but only in a store that is recovering or if it is frozen: otherwise this
// may be the wrong store.
func (s *Service) UpdatePool(ctx context.Context, d model.Definition) (*model.Pool, error) {
	return s.putPool(ctx, d, false)
}

// DeletePool removes the pool that has this name and UID, if it holds no claim. A pool that
// is gone, or a namesake, is left as it is.
// A recovering pool stays, since it may only look empty.
func (s *Service) DeletePool(ctx context.Context, name, uid string) error {
	return s.deletePool(ctx, name, uid, func(tx *ledger.PoolTx) error {
		if recovery := tx.Recovery(); recovery != nil {
			return recovery.Refusal(name)
		}
		return tx.Remove()
	})
}

func (s *Service) deletePool(ctx context.Context, name, uid string, remove func(*ledger.PoolTx) error) error {
	if err := model.CheckPoolName("name", name); err != nil {
		return err
	}
	return s.ledger.EditPool(ctx, name, model.ID{}, false, func(tx *ledger.PoolTx) error {
		if pool := tx.Pool(); pool != nil && pool.UID != uid {
			return nil
		}
		return remove(tx)
	})
}

func (s *Service) putPool(ctx context.Context, d model.Definition, isNew bool) (pool *model.Pool, err error) {
	d.Namespace, d.Labels = model.Normalize(d.Namespace), d.Labels.Normalized()
	if err := d.Check(); err != nil {
		return nil, err
	}
	if _, err := d.Review(); err != nil {
		return nil, err
	}
	err = s.ledger.EditPool(ctx, d.Name, d.Parent, isNew, func(tx *ledger.PoolTx) (err error) {
		switch pool = tx.Pool(); {
		case pool != nil && pool.UID == d.UID && isNew:
			return nil
		case pool != nil && isNew:
			return model.Errorf(model.ErrPoolExists, "There is already a pool %q in %s.", d.Name, s.Store()).At("name")
		case pool != nil && pool.UID != d.UID:
			return model.Errorf(model.ErrPoolTaken, "Pool %q in %s is not the one that this configuration made, but another of the same name. It was left alone.",
				d.Name, s.Store()).Advise(model.ImportPool)
		case pool == nil && !isNew && !d.Frozen && tx.StoreRecovery() == nil:
			return model.Errorf(model.ErrPoolLost, "Pool %q is not in %s. An empty copy would hand out addresses that are still in use.",
				d.Name, s.Store()).Advise(model.RestoreLostPool)
		}
		if pool, err = complete(d, tx.Pool(), tx.Parent); err != nil {
			return err
		}
		return tx.Define(pool, isNew)
	})
	return pool, err
}

// complete fills in what a definition takes from its parent, or keeps from before.
func complete(d model.Definition, existing *model.Pool, parent func(model.ID) (*model.Claim, *model.Pool, error)) (*model.Pool, error) {
	space := cmp.Or(d.AddressSpace, model.DefaultAddressSpace)
	switch {
	case existing != nil && d.Parent != existing.Parent:
		return nil, model.Invalid("parent", "The parent of pool %q cannot change in place.", d.Name)
	case existing != nil:
		space, d.ParentCIDR = existing.AddressSpace, existing.ParentCIDR
	case !d.Parent.IsZero():
		prefix, pool, err := parent(d.Parent)
		switch {
		case err != nil:
			return nil, err
		case prefix == nil || prefix.IsRetained():
			return nil, model.Errorf(model.ErrClaimNotFound, "The parent of pool %q, claim %s, is not held.", d.Name, d.Parent).At("parent").Advise(model.ApplyParent)
		case prefix.Kind != model.KindPrefix:
			return nil, model.Invalid("parent", "The parent of a pool must be a prefix, and this is %s.", prefix.Describe())
		}
		space, d.ParentCIDR = pool.AddressSpace, prefix.Blocks[0]
	}
	if d.AddressSpace = cmp.Or(d.AddressSpace, space); d.AddressSpace != space {
		return nil, model.Invalid("address_space", "Pool %q must be in address space %q, not %q. A child pool takes its parent's.", d.Name, space, d.AddressSpace)
	}
	pool, err := model.NewPool(d)
	if err == nil && !d.Parent.IsZero() {
		err = pool.CheckInsideParent()
	}
	return pool, err
}
