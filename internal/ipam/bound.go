package ipam

import (
	"cmp"
	"context"
	"maps"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// BindRequest asks for the claim of a Kubernetes object that is alive and not paused.
type BindRequest struct {
	Bearer  model.Bearer
	Request model.Request
	// HasNoPoolObject says that the request has only its owner, name and namespace. That is
	// enough for a bearer that has its address, whose claim then keeps its other arguments.
	HasNoPoolObject bool
	// IsNew says that the token was made just now, so that there is no claim to look for.
	IsNew bool
	// Avoid holds addresses that are in use although the store may call them free.
	Avoid addrs.Set
	// Confirm is called before a claim is taken over, contested or restored, none of which
	// may rest on an outdated view of the object. Its error ends the call.
	Confirm func(context.Context) error
}

// Bind returns the bearer's claim. It makes it, restores it or takes it over as needed, and
// writes nothing if the claim is as it should be. However often it is repeated, a token has one
// claim, and a bearer with an address never gets another.
func (s *Service) Bind(ctx context.Context, b BindRequest) (found model.Grant, err error) {
	if b.HasNoPoolObject {
		b.Request.Kind = model.KindNode
	}
	if err := cmp.Or(b.Bearer.Check(), b.Request.PrepareNew()); err != nil {
		return model.Grant{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	if !b.IsNew {
		if found, err = s.findBound(ctx, &b.Bearer); err != nil {
			return model.Grant{}, err
		}
	}
	switch {
	case found.ID.IsZero() && !b.Bearer.Address.IsValid():
		return s.allocateBound(ctx, &b, b.Request)
	case !found.ID.IsZero() && b.isMetBy(&found.Claim):
		return found, nil
	}
	if err := b.Confirm(ctx); err != nil {
		return model.Grant{}, err
	}
	if found.ID.IsZero() {
		return s.restoreBound(ctx, &b)
	}
	return s.rebind(ctx, &b, found.ID)
}

// findBound returns the token's claim, or the zero Grant. The bearer's ID only spares the search.
func (s *Service) findBound(ctx context.Context, bearer *model.Bearer) (model.Grant, error) {
	s.ledger.Witness(bearer.Mark)
	if bearer.HasOwnID() {
		if found, err := s.readBound(ctx, bearer, bearer.ID); err != nil || !found.ID.IsZero() {
			return found, err
		}
	}
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return model.Grant{}, err
	}
	var ids []model.ID
	for _, pool := range c.Names() {
		ids = append(ids, model.NewID(pool, bearer.Token.Serial()))
	}
	claims, err := s.ledger.Lookup(ctx, ids)
	if len(claims) == 0 {
		return model.Grant{}, cmp.Or(err, c.CheckListed())
	}
	return s.readBound(ctx, bearer, claims[0].ID)
}

func (s *Service) readBound(ctx context.Context, bearer *model.Bearer, id model.ID) (found model.Grant, err error) {
	err = s.ledger.View(ctx, id.Pool(), func(v *ledger.View) error {
		found = model.Grant{}
		if err := v.CheckOpen(); err != nil || v.Pool() == nil {
			return err
		}
		stored, err := v.Claim(id)
		if stored != nil {
			found = model.Grant{Claim: *stored, Pool: v.Pool(), Mark: v.Mark()}
		}
		return err
	}, id)
	// A mark that still serves stays, or every write to the pool would cause one to the object.
	if found.Mark.UID == bearer.Mark.UID && found.Mark.Epoch <= bearer.Mark.Epoch {
		found.Mark = bearer.Mark
	}
	return found, err
}

func (s *Service) allocateBound(ctx context.Context, b *BindRequest, r model.Request) (model.Grant, error) {
	if b.HasNoPoolObject {
		return model.Grant{}, model.Errorf(model.ErrNoPool, "The store has no claim for this object, and none can be made without a valid pool object.")
	}
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	return s.allocate(ctx, &allocation{
		service: s, request: &r, maker: model.MadeByController,
		serial: b.Bearer.Token.Serial(), binding: &model.Binding{Holder: b.Bearer.Copy}, avoid: b.Avoid,
	})
}

// specFor returns what a stored claim's arguments should be. Only its holder changes them.
func (b *BindRequest) specFor(stored *model.Claim) model.Spec {
	spec := stored.Spec
	if stored.Binding.SeenBy(b.Bearer.Copy).Holder != b.Bearer.Copy {
		return spec
	}
	if spec.Owner = b.Request.Owner; !b.HasNoPoolObject {
		spec.Labels, spec.Retain = b.Request.Labels, b.Request.Retain
	}
	return spec
}

func (b *BindRequest) isMetBy(stored *model.Claim) bool {
	spec := b.specFor(stored)
	isSameSpec := spec.Owner == stored.Owner && maps.Equal(spec.Labels, stored.Labels) && spec.Retain == stored.Retain
	return isSameSpec && isSettled(stored, &b.Bearer)
}

// isSettled reports whether the claim is the bearer's as far as addresses and copies go.
func isSettled(stored *model.Claim, bearer *model.Bearer) bool {
	return isBound(stored) && stored.Answers(bearer) && stored.Binding.Knows(bearer.Copy)
}

func isBound(stored *model.Claim) bool {
	return stored != nil && stored.MadeBy == model.MadeByController && stored.Binding != nil && !stored.IsRetained()
}

// Unbind frees or retains the claim of an object that was deleted, if that copy holds it
// uncontested. Otherwise it succeeds and changes nothing, unless this is not the claim's store.
func (s *Service) Unbind(ctx context.Context, bearer model.Bearer) error {
	if !bearer.Token.IsFor(bearer.Namespace, bearer.Name) {
		return nil // the claim, if there is one, is another object's
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	found, err := s.findBound(ctx, &bearer)
	if err != nil {
		return err
	}
	if found.ID.IsZero() {
		return s.checkOwnStore(ctx, &bearer)
	}
	_, err = s.ledger.Update(ctx, ledger.Change{ID: found.ID, Owner: found.Owner, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if !isBound(stored) || !stored.Binding.MayRelease(bearer.Copy) {
			return nil
		}
		return retire(tx, stored, nil)
	}})
	return err
}

// checkOwnStore refuses a store that never had the pool in which the bearer was answered.
func (s *Service) checkOwnStore(ctx context.Context, bearer *model.Bearer) error {
	if bearer.Mark.IsZero() || !bearer.HasOwnID() {
		return nil
	}
	return s.ledger.View(ctx, bearer.ID.Pool(), func(v *ledger.View) error {
		if !v.Knew(bearer.Mark.UID) {
			return s.wrongStore(model.Held{ID: bearer.ID})
		}
		return nil
	})
}
