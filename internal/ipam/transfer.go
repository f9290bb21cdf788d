package ipam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Handover is the claims of one owner that are to be another's.
type Handover struct {
	To     string
	Claims []model.Claim
	// Held stay: a state or a controller holds them, and would take a new owner for a loss.
	Held []model.Claim
}

// PlanTransfer finds the selected claims of one owner that no state holds: those of the command,
// adopted ones and retained ones. It fails if their names or a quota would refuse any of them.
// A model.PartialError names the pools that are left out.
func (s *Service) PlanTransfer(ctx context.Context, f model.Filter, to string) (Handover, error) {
	h := Handover{To: model.Normalize(to)}
	if err := cmp.Or(model.CheckOwner(f.Owner), model.CheckOwner(h.To)); err != nil {
		return Handover{}, err
	}
	if model.Normalize(f.Owner) == h.To {
		return Handover{}, model.Invalid("to", "The new owner is the same as the old one, %q.", h.To)
	}
	claims, err := s.Records(ctx, f)
	passedOver := model.PartialError{}
	if err := passedOver.Merge(err); err != nil {
		return Handover{}, err
	}
	for _, c := range claims {
		if c.MadeBy == model.MadeByCommand || c.IsVacant() {
			h.Claims = append(h.Claims, c)
		} else {
			h.Held = append(h.Held, c)
		}
	}
	theirs, err := s.Records(ctx, model.Filter{Owner: h.To})
	if err := cmp.Or(passedOver.Merge(err), h.checkNames(theirs)); err != nil {
		return Handover{}, err
	}
	if err := s.checkQuotasTake(ctx, h); err != nil {
		return Handover{}, err
	}
	return h, passedOver.OrNil()
}

// checkNames keeps the new owner's names to one claim each, where the command finds a claim by its name.
func (h Handover) checkNames(theirs []model.Claim) error {
	taken := map[claimName]model.ID{}
	for _, c := range theirs {
		if c.IsFoundByName() {
			taken[nameOf(&c)] = c.ID
		}
	}
	var clashes []string
	for _, c := range h.Claims {
		if other, isTaken := taken[claimName{h.To, c.Name, c.Kind}]; isTaken && c.IsFoundByName() {
			clashes = append(clashes, fmt.Sprintf("%s %q (%s and %s)", c.Kind, c.Name, c.ID, other))
		}
	}
	if len(clashes) > 0 {
		return model.Errorf(model.ErrDiffers, "Both owners have a claim of the same name: %s. Nothing was handed over.\nRelease one of each pair, or hand the others over by name.",
			model.JoinFew(clashes, ", "))
	}
	return nil
}

func (s *Service) checkQuotasTake(ctx context.Context, h Handover) error {
	sizes := map[string]addrs.Count{}
	for _, c := range h.Claims {
		sizes[c.ID.Pool()] = sizes[c.ID.Pool()].Add(c.Size())
	}
	for _, pool := range slices.Sorted(maps.Keys(sizes)) {
		err := s.ledger.View(ctx, pool, func(v *ledger.View) error {
			if err := v.CheckUsable(); err != nil {
				return err
			}
			return v.Rehearse().CheckQuotas(model.Share{Owner: h.Claims[0].Owner, Addresses: sizes[pool]}, model.Share{Owner: h.To, Addresses: sizes[pool]})
		})
		// A pool that is gone has taken its retained claims along.
		if err != nil && !errors.Is(err, model.ErrPoolNotFound) {
			return err
		}
	}
	return nil
}

// Transfer gives the claims their new owner, and changes nothing else: ids, addresses and leases
// stay. One that has been freed or taken over meanwhile has ErrTouched as its outcome.
func (s *Service) Transfer(ctx context.Context, h Handover, progress func()) []model.Outcome {
	return forEachClaim(ctx, h.Claims, progress, func(ctx context.Context, listed *model.Claim) error {
		var handed model.Claim
		spec := listed.Spec
		spec.Owner = h.To
		_, err := s.ledger.Update(ctx, ledger.Change{
			ID: listed.ID, Owner: h.To, Names: []ledger.Name{{Pool: listed.ID.Pool(), Spec: &spec}},
			Apply: func(tx *ledger.Tx, stored *model.Claim) (err error) {
				handed, err = handOver(tx, stored, listed, h.To)
				return err
			},
		})
		if err == nil {
			*listed = handed
		}
		return err
	})
}

func handOver(tx *ledger.Tx, stored, listed *model.Claim, to string) (model.Claim, error) {
	switch {
	case stored != nil && stored.Owner == to:
		return *stored, nil
	case stored == nil, stored.Owner != listed.Owner, stored.MadeBy != model.MadeByCommand && !stored.IsVacant():
		return model.Claim{}, model.Errorf(model.ErrTouched, "The %s was freed or taken over after it was listed.", listed.Describe())
	}
	if err := tx.CheckUsable(); err != nil {
		return model.Claim{}, err
	}
	claim := *stored
	// The new revision spares it from a clean-up that has listed it under its old owner.
	claim.Owner, claim.Revision = to, claim.Revision+1
	if err := cmp.Or(checkNameFree(tx, &claim), tx.CheckQuotas(stored.Share(), claim.Share())); err != nil {
		return model.Claim{}, err
	}
	return claim, tx.Put(stored, &claim)
}
