package faults_test

import (
	"context"
	"io"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// read returns a value that differs if a part of the store was hidden from it.
type read func(context.Context, *ipam.Service) (any, error)

// readsOf returns every way to read a store that holds the claim.
func readsOf(grant model.Grant) map[string]read {
	list := func(f model.Filter) read {
		return func(ctx context.Context, s *ipam.Service) (any, error) { return s.List(ctx, f) }
	}
	return map[string]read{
		"list":          list(model.Filter{}),
		"list by pool":  list(model.Filter{Pool: grant.Pool.Name}),
		"list by owner": list(model.Filter{Owner: grant.Owner}),
		"refresh": func(ctx context.Context, s *ipam.Service) (any, error) {
			finding, err := s.Refresh(ctx, grant.Held())
			return finding.Status, err
		},
		"import": func(ctx context.Context, s *ipam.Service) (any, error) {
			found, err := s.Find(ctx, grant.Pool.Name+"/"+grant.Addresses()[0])
			return found.Claim, err
		},
		"whois": func(ctx context.Context, s *ipam.Service) (any, error) { return s.Whois(ctx, grant.Blocks[0].Addr()) },
		"pool": func(ctx context.Context, s *ipam.Service) (any, error) {
			report, err := s.Report(ctx, grant.Pool.Name)
			return report.Usage, err
		},
		"pools": func(ctx context.Context, s *ipam.Service) (any, error) {
			reports, err := s.Reports(ctx, model.PoolFilter{})
			return len(reports), err
		},
		"export": func(ctx context.Context, s *ipam.Service) (any, error) { return s.Export(ctx, io.Discard, nil) },
		"check":  func(ctx context.Context, s *ipam.Service) (any, error) { return s.Check(ctx, nil) },
	}
}
