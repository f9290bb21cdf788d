package cli

import (
	"context"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) transferCommand() *cobra.Command {
	var (
		filter model.Filter
		to     string
		yes    bool
	)
	cmd := &cobra.Command{
		Use:   "transfer --owner OWNER --to OWNER",
		Short: "Hand claims that no state holds to another owner",
		Long: `Hand an owner's command-made, adopted and retained claims to another owner. Their ids,
addresses and leases stay. Without --yes it only shows them.

A claim that a state holds changes hands with the owner in its configuration.`,
		Example: `  ipam transfer --owner team-a --to team-b --yes
  ipam transfer --owner legacy --to prod-eu --name cp-1`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			handover, err := service.PlanTransfer(ctx, filter, to)
			if err := a.tolerate(err); err != nil {
				return err
			}
			if len(handover.Claims)+len(handover.Held) == 0 {
				a.notef("Owner %q has no such claims in %s.", filter.Owner, service.Store())
			}
			err = a.transfer(ctx, service, handover, yes)
			if held := handover.Held; len(held) > 0 {
				a.notef("Left %s that a state or a controller holds, such as %s. Change the owner in its configuration.", report.Plural(len(held), "claim"), held[0].Describe())
			}
			return err
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&filter.Owner, "OWNER"), "owner", "whose claims to hand over (required)")
	flags.Var(text(&to, "OWNER"), "to", "their new owner (required)")
	flags.Var(text(&filter.Name, "NAME"), "name", "only claims of this name")
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	kindFlag(cmd, &filter.Kind)
	flags.BoolVar(&yes, "yes", false, "hand them over")
	requireFlags(cmd, "owner", "to")
	return cmd
}

func (a *app) transfer(ctx context.Context, service *ipam.Service, handover ipam.Handover, yes bool) error {
	if !yes {
		err := a.printClaims(handover.Claims, service.Now())
		if len(handover.Claims) > 0 {
			a.notef("Would hand %s over to %q. Nothing was changed: add --yes to do it.", report.Plural(len(handover.Claims), "claim"), handover.To)
		}
		return err
	}
	step, stop := a.progress("Handing claims over", len(handover.Claims))
	outcomes := service.Transfer(ctx, handover, step)
	stop()
	_, err := a.printOutcomes(service, outcomes, "Handed over", model.ErrTouched)
	return err
}
