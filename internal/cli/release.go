package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const errStillHeld model.Code = "Not all was released"

func (a *app) releaseCommand() *cobra.Command {
	var (
		ids    []model.ID
		filter model.Filter
		yes    bool
	)
	cmd := &cobra.Command{
		Use:   "release {ID... | --owner OWNER [--name NAME]}",
		Short: "Free claims, with no Terraform state needed",
		Long: `Free claims, with no Terraform state needed. Make sure that their machines are gone.

By owner alone, it only shows what it would free, until given --yes. Empty child pools
of the prefixes are deleted first. A claim that is already gone is no error.`,
		Example: `  ipam release lan:k3j4h5g6f7d2s3a4
  ipam release --owner prod-eu --name worker-7
  ipam release --owner pr-812 --yes`,
		Args: func(_ *cobra.Command, args []string) error {
			switch narrowed := filter.Name != "" || filter.Pool != "" || filter.Kind != ""; {
			case len(args) == 0 && filter.Owner == "":
				return errors.New("say what to release: claim ids, or --owner")
			case len(args) > 0 && (filter.Owner != "" || narrowed):
				return errors.New("give claim ids, or --owner and its filters, not both")
			}
			for _, arg := range slices.Compact(slices.Sorted(slices.Values(args))) {
				id, err := model.ParseID(arg)
				if err != nil {
					return model.Errorf(model.ErrInvalid, "%s\n`ipam whois ADDRESS` shows the id that holds an address.", report.Explain(err))
				}
				ids = append(ids, id)
			}
			return nil
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) (err error) {
			var claims []model.Claim
			if len(ids) > 0 {
				claims, err = a.getEach(ctx, service, ids)
			} else if claims, err = a.list(ctx, service, filter); err == nil && len(claims) == 0 {
				a.notef("Owner %q has no such claims in %s.", filter.Owner, service.Store())
			}
			if err != nil {
				return err
			}
			if len(ids) == 0 && filter.Name == "" && !yes {
				return a.preview(service, claims)
			}
			spared, err := a.free(ctx, service, service.FreeWithChildren, claims)
			if err == nil && spared > 0 {
				return model.Errorf(errStillHeld, "Still held, for the reasons above: %s.", report.Plural(spared, "claim"))
			}
			return err
		}),
	}
	cmd.Flags().Var(text(&filter.Owner, "OWNER"), "owner", "free this owner's claims")
	cmd.Flags().Var(text(&filter.Name, "NAME"), "name", "only claims of this name")
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	kindFlag(cmd, &filter.Kind)
	cmd.Flags().BoolVar(&yes, "yes", false, "free them, when no id or name is given")
	return cmd
}

// getEach returns the claims that still exist, and names the others.
func (a *app) getEach(ctx context.Context, service *ipam.Service, ids []model.ID) ([]model.Claim, error) {
	claims := make([]model.Claim, len(ids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(16)
	for i, id := range ids {
		group.Go(func() error {
			grant, err := service.Get(ctx, id)
			if claims[i] = grant.Claim; errors.Is(err, model.ErrClaimNotFound) {
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, id := range ids {
		if claims[i].ID.IsZero() {
			a.notef("There is no claim %s: it is already gone, or the id is wrong.", id)
		}
	}
	return slices.DeleteFunc(claims, func(c model.Claim) bool { return c.ID.IsZero() }), nil
}
