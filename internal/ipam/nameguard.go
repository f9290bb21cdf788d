package ipam

import (
	"context"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// nameGuard keeps an owner, kind and name to one command-made claim. A nil one guards nothing.
type nameGuard struct {
	spec *model.Spec
	// The name is looked for in the watched pools. The transaction checks that the guarded ones
	// have not got it meanwhile. The same request, running elsewhere, could land in the candidates.
	watched, guarded, candidates []string
}

func (g *nameGuard) names() (names []ledger.Name) {
	for i := 0; g != nil && i < len(g.watched); i++ {
		names = append(names, ledger.Name{Pool: g.watched[i], Spec: g.spec})
	}
	return names
}

func (g *nameGuard) enforce(tx *ledger.Tx, vacant []model.Claim) error {
	for _, name := range g.names() {
		id, err := tx.Named(name)
		if err != nil {
			return err
		}
		if !id.IsZero() && (len(vacant) == 0 || id != vacant[0].ID) {
			return nameInUse(id)
		}
		if slices.Contains(g.guarded, name.Pool) {
			tx.Exclude(name)
		}
	}
	return nil
}

// dropDenied stops guarding a pool that the token may not write, and reports whether it was guarded.
func (g *nameGuard) dropDenied(pool string) bool {
	if g == nil || !slices.Contains(g.guarded, pool) {
		return false
	}
	g.guarded = without(g.guarded, pool)
	if !slices.Contains(g.candidates, pool) {
		// A token that lacks one pool as a rule lacks most, and each refusal costs a request.
		g.guarded = slices.DeleteFunc(g.guarded, func(other string) bool { return !slices.Contains(g.candidates, other) })
	}
	return true
}

func without(pools []string, pool string) []string {
	return slices.DeleteFunc(slices.Clone(pools), func(other string) bool { return other == pool })
}

func nameInUse(id model.ID) error {
	return model.Errorf(errNameInUse, "The name belongs to claim %s.", id).HeldBy(&model.Claim{ID: id})
}

// checkNameUnused looks for the name in those of the pools that can be read.
func (s *Service) checkNameUnused(ctx context.Context, pools []string, spec *model.Spec) error {
	claims, err := s.ledger.Claims(ctx, pools, spec.Owner, spec.Name, func(c *model.Claim) bool { return c.HasCommandName(spec) })
	if len(claims) > 0 {
		return nameInUse(claims[0].ID)
	}
	return model.PartialError{}.Merge(err)
}
