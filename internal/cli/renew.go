package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) renewCommand() *cobra.Command {
	var (
		owner string
		ttl   model.Duration
	)
	cmd := &cobra.Command{
		Use:   "renew --owner OWNER",
		Short: "Move an owner's leases on",
		Long: `Move an owner's leases on, also those that have expired but are not yet freed.
A claim without a lease never gets one. It fails if the owner holds nothing, or if a
claim is freed before its turn.`,
		Example: `  ipam renew --owner pr-812
  ipam renew --owner pr-812 --ttl 3d`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			_, stop := a.progress("Renewing leases", 0)
			outcomes, err := service.Renew(ctx, owner, ttl)
			if stop(); a.tolerate(err) != nil {
				return err
			}
			gone, err := a.printOutcomes(service, outcomes, "Renewed", model.ErrClaimNotFound)
			switch {
			case err != nil:
				return err
			case gone > 0:
				return model.Errorf(model.ErrClaimNotFound, "Owner %q lost %s. Apply its configuration, or claim again.", owner, report.Plural(gone, "claim"))
			case len(outcomes) == 0 && len(a.passedOver) == 0:
				return a.explainNoLeases(ctx, service, owner)
			}
			return nil
		}),
	}
	cmd.Flags().Var(text(&owner, "OWNER"), "owner", "whose leases to renew (required)")
	cmd.Flags().Var(period(&ttl), "ttl", "end the leases this long from now; default each claim's own ttl")
	requireFlags(cmd, "owner")
	return cmd
}

// explainNoLeases fails for an owner with no claims, since a keep-alive must not report
// success after they were collected.
func (a *app) explainNoLeases(ctx context.Context, service *ipam.Service, owner string) error {
	claims, err := service.Records(ctx, model.Filter{Owner: owner})
	switch {
	case err != nil:
		return err
	case len(claims) == 0 || slices.ContainsFunc(claims, func(c model.Claim) bool { return c.TTL != 0 }):
		return model.Errorf(model.ErrClaimNotFound, "Owner %q had no lease to renew in %s.\nCheck the name. If its claims were freed, apply its configuration, or claim again.",
			owner, service.Store())
	}
	a.notef("Owner %q has %s and no lease, so nothing can expire.", owner, report.Plural(len(claims), "claim"))
	return nil
}
