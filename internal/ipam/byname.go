package ipam

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// maxWatchedPools is how many pools one transaction can watch a name in.
const maxWatchedPools = 32

// ClaimByName makes a claim for the command. The same owner, kind and name again renews
// and returns the same claim, or fails if the request differs.
func (s *Service) ClaimByName(ctx context.Context, r model.Request) (model.Grant, error) {
	if r.Name == "" {
		return model.Grant{}, model.Invalid("name", "A claim made by the command needs a name, by which it is found again.")
	}
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	a := &allocation{service: s, request: &r, maker: model.MadeByCommand, serial: model.NewSerial()}
	for {
		err := s.withCatalog(ctx, func(c *catalog) error { return a.tryUnlessNamed(ctx, c) })
		existing, isNamed := errors.AsType[*namedClaim](err)
		if !isNamed {
			return a.grant, s.suggestPools(ctx, err)
		}
		// A claim that is freed between the two steps is made anew.
		if grant, err := s.repeat(ctx, existing.id, &r); !errors.Is(err, model.ErrClaimNotFound) {
			return grant, err
		}
	}
}

// errNameInUse never leaves ClaimByName.
const errNameInUse model.Code = "Name is in use"

// namedClaim says that the name already has a claim. It travels as the cause of an Error.
type namedClaim struct{ id model.ID }

func (n *namedClaim) Error() string { return "the name belongs to claim " + n.id.String() }

func (a *allocation) tryUnlessNamed(ctx context.Context, c *catalog) error {
	if err := c.checkListed(); err != nil {
		return err
	}
	everywhere := &nameGuard{service: a.service, spec: &a.request.Spec, watched: c.names()}
	isWatched := len(everywhere.watched) <= maxWatchedPools
	if !isWatched {
		if err := everywhere.lookUp(ctx); err != nil {
			return err
		}
	}
	a.catalog = c
	a.guard = func(pools []string, at int) *nameGuard {
		guard := *everywhere
		guard.guarded = pools[max(at-maxWatchedPools/2, 0):min(at+maxWatchedPools/2, len(pools))]
		if isWatched {
			guard.guarded = pools
		} else {
			guard.watched = guard.guarded
		}
		return &guard
	}
	if a.request.Pool != "" {
		return a.tryInOrder(ctx, []string{a.request.Pool})
	}
	err := a.tryCandidates(ctx, c)
	if errors.Is(err, model.ErrNoPool) && isWatched {
		// The name may have its claim in a pool that no longer takes new ones.
		return cmp.Or(everywhere.lookUp(ctx), err)
	}
	return err
}

// nameGuard keeps an owner, kind and name to one command-made claim.
type nameGuard struct {
	service *Service
	spec    *model.Spec
	// The name is looked for in the watched pools. The guarded ones are those where the
	// same request, running elsewhere, could land meanwhile: the transaction checks them.
	watched, guarded []string
}

func (g *nameGuard) key(pool string) string { return g.service.keys.ledger(pool).commandName(g.spec) }

func (g *nameGuard) keys() []string {
	keys := make([]string, len(g.watched))
	for i, pool := range g.watched {
		keys[i] = g.key(pool)
	}
	return keys
}

func (g *nameGuard) lookUp(ctx context.Context) error {
	entries, err := readEach(ctx, g.service, g.keys(), 1, func(q *store.Query, key string) { q.Optional = append(q.Optional, key) })
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		return cmp.Or(err, g.found(entries[key]))
	}
	return err
}

func (g *nameGuard) found(index store.Entry) error {
	id, err := g.service.keys.decodeIndex(index)
	if err != nil {
		return err
	}
	return model.Errorf(errNameInUse, "The name %q already has a claim.", g.spec.Name).Because(&namedClaim{id: id})
}

func (k keyspace) decodeIndex(e store.Entry) (model.ID, error) {
	pool, _ := k.poolOf(e.Key)
	serial, ok := model.ParseSerial(string(e.Value))
	if !ok {
		return model.ID{}, damaged(e.Key, errors.New("it names no claim"), remedyRepair)
	}
	return model.NewID(pool, serial), nil
}

func (g *nameGuard) enforce(d *draft) error {
	for _, key := range g.keys() {
		if index, exists, err := d.get(key); err != nil {
			return err
		} else if exists {
			return g.found(index)
		}
	}
	for _, pool := range g.guarded {
		if _, denied := g.service.unwritable.Load(pool); !denied && pool != d.ledger.name {
			d.write(store.Op{Verb: store.Check, Key: g.key(pool)})
		}
	}
	return nil
}

// repeat renews the claim that a name already has.
func (s *Service) repeat(ctx context.Context, id model.ID, r *model.Request) (grant model.Grant, err error) {
	l := s.ledger(id.Pool())
	index := l.keys.commandName(&r.Spec)
	err = l.change(ctx, id, []string{index}, func(d *draft, stored *model.Claim) error {
		if stored == nil || l.keys.index(stored) != index {
			if entry, exists, err := d.get(index); err != nil {
				return err
			} else if exists && string(entry.Value) == id.Serial().String() {
				return damaged(index, fmt.Errorf("it leads to claim %s, which is missing or has another name", id), remedyRepair)
			}
			return claimNotFound(id)
		}
		if err := cmp.Or(d.checkUsable(), r.CheckSameAs(stored)); err != nil {
			return err
		}
		claim := *stored
		if r.TTL != 0 {
			claim.TTL = r.TTL
		}
		claim.Touch(d.now)
		d.putClaim(stored, &claim)
		grant = model.Grant{Claim: claim, Pool: d.pool}
		return nil
	})
	return grant, err
}
