package ipam

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// regrouping takes a node group from whatever is stored to what a request says. Where one
// transaction cannot hold that, it first stages the new addresses in the group's record, and
// gives them to their nodes only once all are there. Each step starts from the record, so any
// can be repeated.
type regrouping struct {
	id       model.ID
	request  *model.Request
	held     model.Held
	maker    model.Maker
	families []addrs.Family
	*vacancy
	sparesSeized bool
	// check runs at the start of each step.
	check func(tx *ledger.Tx, stored *model.Claim) error
}

func (a *allocation) newGroup(id model.ID) *regrouping {
	return &regrouping{
		id: id, request: a.request, held: model.Held{ID: id, Kind: model.KindNodeGroup, Owner: a.request.Owner}, maker: a.maker,
		families: a.families, vacancy: &a.vacancy, sparesSeized: a.sparesSeized,
		check: func(tx *ledger.Tx, stored *model.Claim) error {
			if err := tx.CheckUsable(); err != nil || stored != nil {
				return err
			}
			families := a.families
			if families == nil {
				families = a.request.FamiliesIn(tx.Pool())
			}
			if len(a.vacant) > 0 {
				return checkOpenToNew(tx)
			}
			return cmp.Or(tx.Pool().Admit(a.request, families), checkOpenToNew(tx))
		},
	}
}

func (a *allocation) tryGroup(ctx context.Context, id model.ID) (err error) {
	g := a.newGroup(id)
	admit := g.check
	g.check = func(tx *ledger.Tx, stored *model.Claim) error {
		if stored == nil {
			if err := a.checkPremises(tx); err != nil {
				return err
			}
		}
		return admit(tx, stored)
	}
	a.grant, err = a.service.regroup(ctx, g, true)
	return err
}

// regrouping returns the update of a group, and the request of its new nodes: only those can take a vacant claim over.
func (u *update) regrouping() (*regrouping, *model.Request) {
	g := &regrouping{id: u.held.ID, request: u.request, held: u.held, maker: u.maker, vacancy: &vacancy{}}
	if len(u.held.Blocks) > 0 {
		g.families = model.FamiliesOf(u.held.Blocks[:1])
	}
	added := *u.request
	added.Pool, added.Families = g.id.Pool(), g.families
	added.Nodes = slices.DeleteFunc(slices.Clone(added.Nodes), func(name string) bool { return slices.Contains(u.held.Nodes, name) })
	return g, &added
}

func (u *update) submitGroup(ctx context.Context) (err error) {
	g, added := u.regrouping()
	g.check = func(tx *ledger.Tx, stored *model.Claim) error {
		if err := u.checkStored(tx, stored); err != nil {
			return err
		}
		u.traced = true
		return g.checkLooked(tx, len(added.Nodes) > 0)
	}
	var pools []string
	if len(added.Nodes) > 0 {
		pools, err = u.service.ledger.PoolsWithVacancies(ctx)
	}
	for isDone := err != nil; !isDone; isDone = !errors.Is(err, errLookAgain) {
		if err = g.search(ctx, u.service, added, pools...); err == nil {
			u.grant, err = u.service.regroup(ctx, g, false)
		}
	}
	return err
}

// regroup runs the steps. If one fails, what was staged is given back.
func (s *Service) regroup(ctx context.Context, g *regrouping, isNew bool) (grant model.Grant, err error) {
	hasStaged := false
	for isDone := false; !isDone && err == nil; isNew = false {
		var mark model.Mark
		change := ledger.Change{ID: g.id, IsNew: isNew, Owner: g.request.Owner, First: len(g.request.Pinned) > 0}
		change.Apply = func(tx *ledger.Tx, stored *model.Claim) error {
			if change.IsNew && stored != nil {
				// An earlier attempt has landed. A caller that has given up must learn of it, so this one writes nothing.
				grant, isDone = model.Grant{Claim: *stored, Pool: tx.Pool()}, len(stored.Staged) == 0 && slices.Equal(stored.Nodes, g.request.Nodes)
				return nil
			}
			group, done, err := g.step(tx, stored)
			if err == nil {
				grant, isDone = model.Grant{Claim: *group, Pool: tx.Pool()}, done
			}
			return err
		}
		mark, err = s.ledger.Update(ctx, change)
		grant.Mark, hasStaged = mark, hasStaged || err == nil
	}
	if err == nil {
		return grant, s.releaseUnmerged(ctx, g)
	}
	if hasStaged {
		s.unstage(context.WithoutCancel(ctx), g)
	}
	return model.Grant{}, err
}

// unstage ignores failure: what stays staged goes with the group's next update or its release.
func (s *Service) unstage(ctx context.Context, g *regrouping) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	remembered := g.held.Claim().NodeBlocks()
	_, _ = s.ledger.Update(ctx, ledger.Change{ID: g.id, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
		if stored == nil || !stored.IsGroup() {
			return nil
		}
		if len(stored.Nodes) == 0 && g.held.CreatedAt.IsZero() && len(remembered) == 0 {
			return remove(tx, stored, nil, model.EventReleased, model.Rest{})
		}
		// What was staged to be restored is in use.
		group := stored.Keeping(func(block netip.Prefix) bool {
			return slices.Contains(stored.Blocks, block) || slices.Contains(g.held.Blocks, block)
		})
		if err := tx.Free(g.id, except(stored.Staged, group.Staged), model.Rest{}); err != nil {
			return err
		}
		return tx.Put(stored, group)
	}})
}

// except returns the blocks that are not among the others.
func except(blocks, others []netip.Prefix) []netip.Prefix {
	isOther := make(map[netip.Prefix]bool, len(others))
	for _, block := range others {
		isOther[block] = true
	}
	return slices.DeleteFunc(slices.Clone(blocks), func(block netip.Prefix) bool { return isOther[block] })
}

// applyWhole makes a new group in a transaction that is only rehearsed, and so has room for all of it.
func (g *regrouping) applyWhole(tx *ledger.Tx) (*model.Claim, error) {
	group, _, err := g.step(tx, nil)
	return group, err
}
