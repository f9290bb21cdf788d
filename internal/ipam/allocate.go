package ipam

import (
	"cmp"
	"context"
	"errors"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Claim makes a new claim for Terraform, all or nothing. Its identity is its random id, so two
// calls with the same request make two claims. It takes over a retained or adopted claim of its name.
func (s *Service) Claim(ctx context.Context, r model.Request) (model.Grant, error) {
	if err := r.PrepareNew(); err != nil {
		return model.Grant{}, err
	}
	return s.allocate(ctx, &allocation{service: s, request: &r, maker: model.MadeByTerraform, serial: model.NewSerial()})
}

// allocate serves a prepared request.
func (s *Service) allocate(ctx context.Context, a *allocation) (model.Grant, error) {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for {
		err := a.findVacant(ctx)
		if err == nil {
			err = a.place(ctx)
		}
		if !errors.Is(err, errLookAgain) {
			return a.grant, s.suggestPools(ctx, err)
		}
	}
}

// allocation is one request on its way through its candidate pools. It keeps one serial
// throughout, and each attempt is settled before the next begins.
type allocation struct {
	service *Service
	request *model.Request
	maker   model.Maker
	serial  model.Serial
	// binding is set when the serial comes from a token, which another process may be serving too.
	binding *model.Binding
	// avoid is never picked.
	avoid addrs.Set
	// catalog and families are set when the pools were chosen.
	catalog  *ledger.Catalog
	families []addrs.Family
	// guard, if set, makes the name unique. It gets the pools and the position being tried.
	guard func(pools []string, at int) *nameGuard
	vacancy
	// sparesSeized is set while another pool may yet offer an address whose machine cannot be running.
	sparesSeized bool
	grant        model.Grant
}

// place tries the pool of the vacant claims, the one that is named, or the candidates.
func (a *allocation) place(ctx context.Context) error {
	if pool := cmp.Or(a.vacantPool(), a.request.Pool); pool != "" {
		return a.tryInOrder(ctx, []string{pool})
	}
	return a.service.ledger.WithCatalog(ctx, func(c *ledger.Catalog) error { return a.tryCandidates(ctx, c) })
}

func (a *allocation) tryCandidates(ctx context.Context, c *ledger.Catalog) error {
	if err := c.CheckListed(); err != nil {
		return err
	}
	chosen, err := c.Choose(a.request, a.service.Store())
	// A definition that cannot be read may be the one that was wanted, or the namespace's own.
	if err != nil || (a.request.Namespace != "" && chosen.Pools[0].Namespace == "") {
		if err := cmp.Or(c.CheckReadable(), err); err != nil {
			return err
		}
	}
	a.catalog, a.families = c, chosen.Families
	names := make([]string, len(chosen.Pools))
	for i, pool := range chosen.Pools {
		names[i] = pool.Name
	}
	err = a.tryInOrder(ctx, names)
	a.grant.Warning = c.NamespaceWarning(a.request.Namespace)
	return err
}

func (a *allocation) tryInOrder(ctx context.Context, pools []string) error {
	var (
		refused  refusals
		screened map[string]*shortage
		seized   []int
	)
	attempt := func(at int) error {
		var guard *nameGuard
		if a.guard != nil {
			guard = a.guard(pools, at)
		}
		return a.service.reclaiming(ctx, model.ID{}, func() error { return a.try(ctx, pools[at], guard) })
	}
	for i, pool := range pools {
		a.sparesSeized = i < len(pools)-1
		if _, isScreened := screened[pool]; !isScreened && len(refused.full) >= screenAfter {
			screened = a.screen(ctx, pools[i:min(i+screenWidth, i+len(refused.full), len(pools))])
		}
		if short := screened[pool]; short != nil {
			refused.full = append(refused.full, short)
		} else if err := attempt(i); errors.Is(err, errOnlySeized) {
			seized = append(seized, i)
		} else if !refused.passOver(pool, err) {
			return err
		}
	}
	a.sparesSeized = false
	for _, i := range seized {
		if err := attempt(i); !refused.passOver(pools[i], err) {
			return err
		}
	}
	return a.service.explainRefusals(ctx, &refused)
}

func (a *allocation) try(ctx context.Context, pool string, guard *nameGuard) error {
	id := model.NewID(pool, a.serial)
	if a.request.Kind == model.KindNodeGroup {
		return a.tryGroup(ctx, id)
	}
	var grant model.Grant
	change := ledger.Change{ID: id, IsNew: a.binding == nil, Names: guard.names(), Owner: a.request.Owner, First: len(a.request.Wanted()) > 0}
	if len(a.vacant) > 0 {
		change.Also = []model.ID{a.vacant[0].ID}
	}
	change.Apply = func(tx *ledger.Tx, claim *model.Claim) (err error) {
		if claim == nil {
			claim, err = a.apply(tx, id, guard)
		}
		if err == nil {
			grant = model.Grant{Claim: *claim, Pool: tx.Pool()}
		}
		return err
	}
	mark, err := a.service.ledger.Update(ctx, change)
	if guard.dropDenied(a.service.ledger.DeniedPool(err)) {
		return a.try(ctx, pool, guard)
	}
	if err == nil {
		a.grant, a.grant.Mark = grant, mark
	}
	return err
}

func (a *allocation) apply(tx *ledger.Tx, id model.ID, guard *nameGuard) (*model.Claim, error) {
	// A name that has its claim needs no search for vacant ones.
	if err := guard.enforce(tx, a.vacant); err != nil {
		return nil, err
	}
	if err := a.checkPremises(tx); err != nil {
		return nil, err
	}
	return a.draw(tx, id)
}

// checkPremises refuses to go on if the pools or the vacant claims are not as they were when the pool was settled on.
func (a *allocation) checkPremises(tx *ledger.Tx) error {
	if a.catalog != nil {
		if err := tx.RelyOn(a.catalog); err != nil {
			return err
		}
	}
	if err := tx.CheckUsable(); err != nil {
		return err
	}
	return a.checkLooked(tx, a.mayInherit())
}
