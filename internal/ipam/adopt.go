package ipam

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// AdoptOptions settle what a sheet leaves open.
type AdoptOptions struct {
	// Owner is that of the rows which name none.
	Owner string
	// AddressSpace, if set, leaves the pools of all others out.
	AddressSpace string
	// SkipUnpooled skips an address that lies in no pool, which is otherwise a conflict.
	SkipUnpooled bool
	// RenameDuplicates calls a row NAME@ADDRESS if it cannot join an earlier one of its name.
	RenameDuplicates bool
}

// PlanAdoption works out the claims that would record a sheet's addresses, and all that stands in
// their way. It writes nothing.
func (s *Service) PlanAdoption(ctx context.Context, rows []inputs.Row, o AdoptOptions) (model.Adoption, error) {
	o.Owner = model.Normalize(o.Owner)
	if err := model.CheckText("owner", o.Owner); err != nil {
		return nil, err
	}
	catalog, err := s.ledger.WholeCatalog(ctx)
	if err != nil {
		return nil, err
	}
	if len(catalog.Pools()) == 0 {
		return nil, model.Errorf(model.ErrNoPool, "Nothing in %s can record an address.\n%s", s.Store(), catalog.Inventory())
	}
	plan := newAdoptionPlan(catalog.Catalog, rows, o)
	claims, err := s.ledger.Claims(ctx, catalog.Names(), "", "", plan.concerns)
	passedOver := model.PartialError{}
	if err := passedOver.Merge(err); err != nil {
		return nil, err
	}
	plan.compareWith(claims, s.Now())
	adoption := plan.join()
	return adoption, s.checkPoolsTake(ctx, newByPool(adoption), passedOver)
}

func newByPool(adoption model.Adoption) map[string]model.Adoption {
	byPool := map[string]model.Adoption{}
	for _, a := range adoption {
		if a.Status == model.AdoptionNew {
			byPool[a.Pool] = append(byPool[a.Pool], a)
		}
	}
	return byPool
}

// checkPoolsTake finds a pool that would stop an adoption halfway.
func (s *Service) checkPoolsTake(ctx context.Context, byPool map[string]model.Adoption, passedOver model.PartialError) error {
	reports, err := s.Reports(ctx, model.PoolFilter{})
	if err := passedOver.Merge(err); err != nil {
		return err
	}
	for _, r := range reports {
		if total := r.Claims + len(byPool[r.Name]); total > model.MaxClaims {
			return model.Errorf(model.ErrLimit, "Pool %q would have %d claims, and the limit is %d. Nothing was adopted.", r.Name, total, model.MaxClaims)
		}
	}
	maps.DeleteFunc(passedOver, func(pool string, _ error) bool { return byPool[pool] == nil })
	return passedOver.OrNil()
}

// Adopt makes the new claims of a plan that has no conflicts, and marks each as done. They
// record what is in use, so no quota, freeze or rest refuses them. After an interruption, a new
// plan has the rest. progress, if set, is called for each claim, from several goroutines.
func (s *Service) Adopt(ctx context.Context, adoption model.Adoption, progress func()) error {
	if err := adoption.Check(); err != nil {
		return err
	}
	// A pool's transactions follow each other, so a few pools at once hide the round trips.
	const poolsAtOnce = 4
	byPool := newByPool(adoption)
	group, failed := errgroup.WithContext(ctx)
	group.SetLimit(poolsAtOnce)
	for _, pool := range slices.Sorted(maps.Keys(byPool)) {
		group.Go(func() error {
			if failed.Err() != nil && ctx.Err() == nil {
				return nil
			}
			return s.adoptInto(ctx, pool, byPool[pool], progress)
		})
	}
	return group.Wait()
}

func (s *Service) adoptInto(ctx context.Context, pool string, adoptees model.Adoption, progress func()) (err error) {
	// Claims are large, so only so many are made up at once.
	const claimsAtOnce = 200 * ledger.MaxBatch
	for some := range slices.Chunk(adoptees, claimsAtOnce) {
		claims := make([]model.Claim, len(some))
		for i, a := range some {
			claims[i] = a.Claim()
			claims[i].ID = model.NewID(pool, model.NewSerial())
		}
		for i, outcome := range forEachClaim(ctx, claims, progress, s.adopt) {
			if err = cmp.Or(err, outcome.Err); outcome.Err == nil {
				some[i].Status = model.AdoptionDone
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) adopt(ctx context.Context, draft *model.Claim) error {
	change := ledger.Change{ID: draft.ID, IsNew: true, Owner: draft.Owner, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if stored != nil {
			return nil
		}
		return recordInUse(tx, *draft)
	}}
	if draft.IsFoundByName() {
		change.Names = []ledger.Name{{Pool: draft.ID.Pool(), Spec: &draft.Spec}}
	}
	_, err := s.ledger.Update(ctx, change)
	return err
}

// recordInUse checks again what the plan has, since others may have written meanwhile.
func recordInUse(tx *ledger.Tx, claim model.Claim) error {
	if err := tx.CheckUsable(); err != nil {
		return err
	}
	for _, block := range claim.Blocks {
		if pool := tx.Pool(); !pool.Offers(claim.Kind, block) {
			return model.Errorf(model.ErrNotOffered, "Pool %q has changed: %s %s.", pool.Name, claim.Kind.Format(block), pool.WhyNotOffered(block))
		}
	}
	switch block, holder, err := tx.Conflict(claim.ID, claim.Blocks...); {
	case err != nil:
		return err
	case holder != nil && holder.MadeBy == model.MadeByAdoption && isSameRecord(holder, &claim):
		return nil // by another run on the same file
	case holder != nil:
		return model.Errorf(model.ErrHeld, "%s is in use, but has just been given to %s.", claim.Kind.Format(block), holder.Describe()).HeldBy(holder)
	}
	if err := checkNameFree(tx, &claim); err != nil {
		return err
	}
	claim.CreatedAt = tx.Clock().Store
	touch(tx, &claim, 0)
	if err := tx.Hold(&claim, claim.Blocks); err != nil {
		return err
	}
	return tx.Add(&claim, model.EventClaimed)
}

func isSameRecord(a, b *model.Claim) bool {
	return nameOf(a) == nameOf(b) && slices.Equal(a.Blocks, b.Blocks)
}

// checkNameFree refuses to store a claim over the entry by which the command finds another.
func checkNameFree(tx *ledger.Tx, claim *model.Claim) error {
	if !claim.IsFoundByName() {
		return nil
	}
	other, err := tx.Named(ledger.Name{Pool: claim.ID.Pool(), Spec: &claim.Spec})
	if err != nil || other.IsZero() {
		return err
	}
	return model.Errorf(model.ErrDiffers, "Owner %q has just got another %s claim %q (%s).", claim.Owner, claim.Kind, claim.Name, other)
}
