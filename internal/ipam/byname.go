package ipam

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// maxWatchedPools is how many pools one transaction can watch a name in.
const maxWatchedPools = 32

// ClaimByName makes a claim for the command. The same owner, kind and name again renews
// and returns the same claim, with any new labels, or fails if the request differs.
func (s *Service) ClaimByName(ctx context.Context, r model.Request) (model.Grant, error) {
	if r.Name == "" {
		return model.Grant{}, model.Invalid("name", "A claim made by the command needs a name, by which it is found again.")
	}
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	n := &naming{allocation: allocation{service: s, request: &r, maker: model.MadeByCommand, serial: model.NewSerial()}}
	if err := n.checkNotAdoptedAsNode(ctx); err != nil {
		return model.Grant{}, err
	}
	// The name leads to what the command retained or adopted. Finding what Terraform retained in
	// another pool than the first choice takes a read, which only a claim that retains pays for.
	if r.Retain != 0 {
		if err := n.findVacant(ctx); err != nil {
			return model.Grant{}, err
		}
	}
	for {
		err := s.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error { return n.tryUnlessNamed(ctx, c) })
		if err == nil && !n.wasGuarded() {
			err = n.yieldToTwin(ctx)
		}
		if refusal, _ := errors.AsType[*model.Error](err); errors.Is(err, errNameInUse) {
			err = n.repeat(ctx, refusal.Holder.ID)
		}
		if !errors.Is(err, errLookAgain) {
			return n.grant, s.suggestPools(ctx, err)
		}
		if err := n.search(ctx, s, &r); err != nil {
			return model.Grant{}, err
		}
	}
}

// naming is an allocation that keeps its name to one claim in all the pools.
type naming struct {
	allocation
	// pools are all there are, and last is the guard of the last try.
	pools []string
	last  *nameGuard
}

// checkNotAdoptedAsNode refuses a new VIP whose name was adopted as a node, the kind of a row that
// names none. The guard would not see that in another pool, since it watches one kind.
func (n *naming) checkNotAdoptedAsNode(ctx context.Context) error {
	if kind := n.request.Kind; kind != model.KindVIP && kind != model.KindVIPSet {
		return nil
	}
	look := n.allocation
	misfit := look.findVacant(ctx)
	if !errors.Is(misfit, model.ErrDiffers) {
		return misfit
	}
	pools, err := n.service.poolsOf(ctx, "")
	if err == nil && errors.Is(n.service.checkNameUnused(ctx, pools, &n.request.Spec), errNameInUse) {
		return nil // the claim that has the name answers
	}
	return misfit
}

// wasGuarded reports whether the transaction made sure that no other pool has the name.
func (n *naming) wasGuarded() bool { return len(n.last.guarded) >= len(n.pools)-1 }

// yieldToTwin gives the new claim up if another pool got the same name at the same time. Of two
// twins at least one sees the other. If both do, both go, and both try again.
func (n *naming) yieldToTwin(ctx context.Context) error {
	own, s := n.grant.Claim, n.service
	if err := s.checkNameUnused(ctx, without(n.pools, own.ID.Pool()), &own.Spec); !errors.Is(err, errNameInUse) {
		return nil // the claim is made, and Check finds a twin that this look missed
	}
	if s.free(ctx, []model.Claim{own}, nil, ending{action: model.EventReleased, isUnused: true})[0].Err != nil {
		return nil // the twin's maker has been given this one
	}
	n.serial = model.NewSerial()
	time.Sleep(rand.N(50 * time.Millisecond))
	return errLookAgain
}

// errNameInUse never leaves ClaimByName.
const errNameInUse model.Code = "Name is in use"

func (n *naming) tryUnlessNamed(ctx context.Context, c *ledger.Catalog) error {
	if err := c.CheckListed(); err != nil {
		return err
	}
	spec := &n.request.Spec
	n.catalog, n.families, n.pools = c, nil, c.Names()
	isWatched := len(n.pools) <= maxWatchedPools
	if !isWatched && len(n.vacant) == 0 {
		if err := n.service.checkNameUnused(ctx, n.pools, spec); err != nil {
			return err
		}
	}
	n.guard = func(pools []string, at int) *nameGuard {
		watched := n.pools
		if !isWatched {
			watched = pools[max(at-maxWatchedPools/2, 0):min(at+maxWatchedPools/2, len(pools))]
		}
		n.last = &nameGuard{spec: spec, watched: watched, guarded: without(watched, pools[at]), candidates: pools}
		return n.last
	}
	if pool := cmp.Or(n.vacantPool(), n.request.Pool); pool != "" {
		return n.tryInOrder(ctx, []string{pool})
	}
	err := n.tryCandidates(ctx, c)
	if errors.Is(err, model.ErrNoPool) && isWatched {
		// The name may have its claim in a pool that no longer takes new ones.
		return cmp.Or(n.service.checkNameUnused(ctx, n.pools, spec), err)
	}
	return err
}

// repeat renews the claim that the name already has. It returns errLookAgain if that is gone, vacant or stale.
func (n *naming) repeat(ctx context.Context, id model.ID) error {
	r, isGone := n.request, false
	name := ledger.Name{Pool: id.Pool(), Spec: &r.Spec}
	mark, err := n.service.ledger.Update(ctx, ledger.Change{ID: id, Names: []ledger.Name{name}, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if isGone = true; stored == nil || !stored.HasCommandName(&r.Spec) {
			return tx.CheckNamed(name, id)
		}
		if err := tx.CheckUsable(); err != nil {
			return err
		}
		claim := *stored
		switch differs := r.CheckSameAs(stored); {
		case stored.IsVacant() && len(r.Restore) > 0 && differs == nil:
			claim.Spec, claim.MadeBy, claim.RetainedUntil = r.Spec, model.MadeByCommand, time.Time{}
		case stored.IsVacant():
			return n.makeWayFor(tx, stored)
		case differs != nil && len(r.Restore) > 0 && checkOpenToNew(tx) != nil && len(stored.Children) == 0:
			// The name was released and claimed again after the backup.
			return remove(tx, stored, nil, model.EventReleased, model.RestAfterSeizure)
		case differs != nil:
			return differs
		case len(r.Restore) == 0 && isUnconfirmed(tx, stored):
			// This may be a new machine with an old name, whose address has gone to another since.
			return checkNotRecovering(tx)
		}
		claim.TTL, claim.Retain = cmp.Or(r.TTL, claim.TTL), cmp.Or(r.Retain, claim.Retain)
		if r.Labels != nil {
			claim.Labels = r.Labels
		}
		touch(tx, &claim, 0)
		n.grant, isGone = model.Grant{Claim: claim, Pool: tx.Pool()}, false
		return tx.Put(stored, &claim)
	}})
	if n.grant.Mark = mark; err == nil && isGone {
		return errLookAgain
	}
	return err
}

// makeWayFor has the next search find a vacant claim that has the name. If the request will not
// take that one over, it gives the name up.
func (n *naming) makeWayFor(tx *ledger.Tx, vacant *model.Claim) error {
	if pool := vacant.ID.Pool(); n.mayInherit() && !slices.Contains(n.searched, pool) {
		n.due = append(n.due, pool)
		return nil
	}
	if !vacant.IsRetained() {
		if misfit := n.request.Misfit(vacant, tx.Pool()); misfit != "" {
			return misfitError(vacant, misfit)
		}
		if n.mayInherit() {
			return nil
		}
	}
	superseded := *vacant
	superseded.Superseded = true
	return tx.Put(vacant, &superseded)
}
