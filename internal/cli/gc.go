package cli

import (
	"context"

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

A claim that is renewed meanwhile stays, and so does a prefix that has a child pool.`,
		Example: `  ipam gc
  ipam gc --pool ci --yes`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			claims, err := a.list(ctx, service, filter)
			if err != nil {
				return err
			}
			if len(claims) == 0 {
				a.notef("No expired claims in %s.", service.Store())
			}
			if yes {
				_, err = a.free(ctx, service, service.Free, claims)
				return err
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
	cmd.Flags().Var(text(&filter.Owner, "OWNER"), "owner", "only this owner's claims")
	cmd.Flags().BoolVar(&yes, "yes", false, "free them")
	return cmd
}
