package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) recoverCommand() *cobra.Command {
	var start, finish, yes bool
	cmd := &cobra.Command{
		Use:   "recover [--start | --finish --yes]",
		Short: "Keep a restored store from handing out addresses that are in use",
		Long: `A store that was restored from a backup lacks the claims made since. Run
--start first, which stops every pool from picking. Then apply each state, which
restores its claims, and run --finish --yes.

With no flag it shows the recovering pools, and exits with 1 while there are any.`,
		Example: `  ipam recover --start
  ipam recover
  ipam recover --finish --yes`,
		Args: noArguments,
		PreRunE: func(*cobra.Command, []string) error {
			if yes && !finish {
				return errors.New("--yes goes with --finish")
			}
			return nil
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			if start {
				if err := a.tolerate(service.StartRecovery(ctx)); err != nil {
					return err
				}
			}
			status, err := service.Recovery(ctx)
			if a.tolerate(err) != nil {
				return err
			}
			if err := a.printRecovery(status); err != nil {
				return err
			}
			pools := report.Plural(len(status.Pools), "pool")
			switch {
			case status.Store == nil && len(status.Pools) == 0:
				a.notef("No pool is recovering in %s.", service.Store())
			case start:
				a.notef("Recovery has started in %s: %s will pick nothing.\n%s", service.Store(), pools, report.Advice(model.Remedy{Action: model.Recover}))
			case finish && yes:
				opened, err := service.FinishRecovery(ctx)
				if a.tolerate(err) != nil {
					return err
				}
				a.notef("Recovery is finished in %s: opened %s.", service.Store(), report.Plural(len(opened), "pool"))
			case finish:
				return model.Errorf(model.ErrRecovering, "Would open %s, in which an address that has not come back is then free. Nothing was changed: add --yes to do it.", pools)
			default:
				return model.Errorf(model.ErrRecovering, "A recovery is under way in %s, with %s.", service.Store(), pools).Advise(model.Recover)
			}
			return nil
		}),
	}
	cmd.Flags().BoolVar(&start, "start", false, "set every pool recovering, and let lost pools come back")
	cmd.Flags().BoolVar(&finish, "finish", false, "open the recovering pools again")
	cmd.Flags().BoolVar(&yes, "yes", false, "with --finish: every claim that is in use has come back")
	cmd.MarkFlagsMutuallyExclusive("start", "finish")
	return cmd
}

func (a *app) printRecovery(status model.RecoveryStatus) error {
	if a.json {
		return a.printJSON(status)
	}
	printEach(a, status.Pools, func(p *model.RecoveringPool) {
		a.printFields(
			field("Pool", p.Pool), field("Since", report.Timestamp(p.Since)), field("Why", p.Reason),
			field("Have come back", strings.Join(p.Back, ", ")), field("Not heard from", strings.Join(p.Silent, ", ")),
		)
	})
	return nil
}
