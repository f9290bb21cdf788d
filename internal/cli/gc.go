package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

func (a *app) gcCommand() *cobra.Command {
	var (
		filter = model.Filter{Expired: true}
		yes    bool
	)
	cmd := &cobra.Command{
		Use:   "gc",
		Short: "Free the claims whose lease has expired",
		Long: `Free the claims whose lease has expired. Without --yes it only shows them.

A claim that is renewed meanwhile stays, and so do a prefix that has a child pool and
all of a recovering pool. With no filter it also removes the outdated history of
deleted pools.`,
		Example: `  ipam gc
  ipam gc --owners 'ci-*' --yes`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			claims, err := a.read(ctx, service.Records, filter)
			if err != nil {
				return err
			}
			claims = slices.DeleteFunc(claims, isControllers)
			if len(claims) == 0 {
				a.notef("No expired claims in %s.", service.Store())
			}
			if yes {
				if _, err = a.free(ctx, service, service.Collect, claims); err != nil || filter.Pool != "" || filter.Owner != "" || filter.Owners != "" {
					return err
				}
				return a.pruneHistory(ctx, service)
			}
			err = a.preview(service, claims)
			for i := range claims {
				if c := &claims[i]; len(c.Children) > 0 {
					a.notef("Prefix %s stays as long as it has a child pool. `%s` deletes an empty one.", c.Blocks[0], a.store.command("release", c.ID.String()))
				}
			}
			return err
		}),
	}
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	ownerFlags(cmd, &filter, "only this owner's claims")
	cmd.Flags().BoolVar(&yes, "yes", false, "free them")
	return cmd
}

// isControllers reports whether the claim goes with a Kubernetes object.
func isControllers(c model.Claim) bool { return c.MadeBy == model.MadeByController }

func (a *app) pruneHistory(ctx context.Context, service *ipam.Service) error {
	pools, err := service.PruneDeleted(ctx)
	if len(pools) > 0 {
		a.notef("Removed the outdated history of deleted pools: %s.", model.JoinFew(pools, ", "))
	}
	return a.tolerate(err)
}
