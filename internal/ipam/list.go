package ipam

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-ipam/internal/model"
)

// List returns the selected claims, by name and then address, with each node of a group as a
// claim of its own. With an owner, its work does not grow with the claims of others. A
// model.PartialError names the pools that are left out.
func (s *Service) List(ctx context.Context, f model.Filter) ([]model.Claim, error) {
	claims, err := s.gather(ctx, &f, func(c *model.Claim) bool { return c.IsGroup() || f.Matches(c, s.Now()) })
	now := s.Now()
	return sortedByName(slices.DeleteFunc(model.Flatten(claims), func(c model.Claim) bool { return c.Group != "" && !f.Matches(&c, now) })), err
}

// Records is List with each group whole, and selected by its own name: for work on claims.
func (s *Service) Records(ctx context.Context, f model.Filter) ([]model.Claim, error) {
	claims, err := s.gather(ctx, &f, func(c *model.Claim) bool { return f.Matches(c, s.Now()) })
	return sortedByName(claims), err
}

func (s *Service) gather(ctx context.Context, f *model.Filter, keep func(*model.Claim) bool) ([]model.Claim, error) {
	f.Owner, f.Name, f.Labels = model.Normalize(f.Owner), model.Normalize(f.Name), f.Labels.Normalized()
	f.Owners = model.Pattern(model.Normalize(string(f.Owners)))
	if err := cmp.Or(model.CheckText("owner", f.Owner), model.CheckText("owners", string(f.Owners)), model.CheckText("name", f.Name), f.Labels.Check("labels")); err != nil {
		return nil, err
	}
	pools, err := s.poolsOf(ctx, f.Pool)
	if err != nil {
		return nil, err
	}
	return s.ledger.Claims(ctx, pools, f.Owner, f.Name, keep)
}

func sortedByName(claims []model.Claim) []model.Claim {
	slices.SortFunc(claims, func(a, b model.Claim) int {
		if byName := cmp.Compare(a.Name, b.Name); byName != 0 {
			return byName
		}
		return model.CompareAddresses(&a, &b)
	})
	return claims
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

// Scan visits the records of one pool as they were at one moment, holding none. start is called before each attempt.
func (s *Service) Scan(ctx context.Context, pool string, start func(), visit func(*model.Claim)) error {
	_, err := s.ledger.Scan(ctx, pool, func(int) { start() }, visit)
	return err
}
