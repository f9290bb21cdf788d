package ipam

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-ipam/internal/model"
)

// List returns the selected claims, by name and then address. With an owner, its work does
// not grow with the claims of others.
func (s *Service) List(ctx context.Context, f model.Filter) ([]model.Claim, error) {
	f.Owner, f.Name, f.Labels = model.Normalize(f.Owner), model.Normalize(f.Name), f.Labels.Normalized()
	if err := cmp.Or(model.CheckText("owner", f.Owner), model.CheckText("name", f.Name), f.Labels.Check("labels")); err != nil {
		return nil, err
	}
	pools, err := s.poolsOf(ctx, f.Pool)
	if err != nil {
		return nil, err
	}
	matches := func(c *model.Claim) bool {
		return (f.Owner == "" || c.Owner == f.Owner) && (f.Name == "" || c.Name == f.Name) && (f.Kind == "" || c.Kind == f.Kind) &&
			c.Labels.Has(f.Labels) && (!f.Expired || c.Status(s.Now()) == model.StatusExpired)
	}
	claims, err := s.ledger.Claims(ctx, pools, f.Owner, f.Name, matches)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(claims, func(a, b model.Claim) int {
		if byName := cmp.Compare(a.Name, b.Name); byName != 0 {
			return byName
		}
		return model.CompareAddresses(&a, &b)
	})
	return claims, nil
}

// poolsOf returns the one named pool, which must exist, or else all.
func (s *Service) poolsOf(ctx context.Context, name string) ([]string, error) {
	if name != "" {
		_, err := s.Pool(ctx, name)
		return []string{name}, err
	}
	c, err := s.ledger.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	return c.Names(), c.CheckListed()
}
