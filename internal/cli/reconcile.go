package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

type reconcileOptions struct {
	model.Reconciliation
	live  liveSource
	every model.Duration
	yes   bool
}

func (a *app) reconcileCommand() *cobra.Command {
	o := reconcileOptions{Reconciliation: model.Reconciliation{MinAge: model.DefaultMinAge}, live: liveSource{timeout: defaultLiveTimeout}}
	cmd := &cobra.Command{
		Use:   "reconcile --owner OWNER {--live FILE | --live-command COMMAND}",
		Short: "Free the node claims of machines that no longer exist",
		Long: `Free the owner's command-made node claims whose name and address are both missing
from an inventory of machines. Without --yes it only shows them.

The inventory has one name or address a line. List VMs, not Kubernetes Nodes: a
booting VM has no Node. Nothing is freed if a line could be misread, or if more
than --max are missing, as when the inventory was cut short.`,
		Example: `  ipam reconcile --owner prod-eu --live machines.txt
  ipam reconcile --owner prod-eu --live-command ./list-machines.sh --every 5m --yes`,
		Args: noArguments,
		PreRunE: func(*cobra.Command, []string) error {
			switch {
			case (o.live.path == "") == (o.live.command == ""):
				return errors.New("give the inventory with one of --live and --live-command")
			case o.every != 0 && o.live.command == "":
				return errors.New("--every needs --live-command, so that each round has a new inventory")
			}
			return model.CheckText("owner", o.Owner)
		},
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			if o.every == 0 {
				return a.reconcile(ctx, service, &o)
			}
			a.reconcileUntilStopped(ctx, service, &o)
			return nil
		}),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&o.Owner, "OWNER"), "owner", "whose claims to compare (required)")
	flags.Var(text(&o.live.path, "FILE"), "live", "the inventory, taken when the file was last written; - is stdin")
	flags.Var(text(&o.live.command, "COMMAND"), "live-command", "a shell command that prints the inventory")
	flags.Var(period(&o.live.timeout), "live-timeout", "how long that command may take; default 5m")
	flags.Var(period(&o.every), "every", "repeat with this pause, until stopped")
	flags.Var(parsed(&o.MinAge, "DURATION", model.ParseDuration), "min-age", "spare claims touched later than this before the inventory; default 30m")
	flags.Var(number(&o.Max, model.MaxClaims), "max", "the most that one round may free; default a quarter of the claims, or three")
	flags.BoolVar(&o.AllowEmpty, "allow-empty", false, "accept an inventory that matches none of the claims")
	flags.BoolVar(&o.yes, "yes", false, "free them")
	requireFlags(cmd, "owner")
	complete(cmd, "live", completeFiles)
	return cmd
}

func (a *app) reconcile(ctx context.Context, service *ipam.Service, o *reconcileOptions) error {
	verdict, err := service.Reconcile(ctx, o.Reconciliation, func(ctx context.Context) (*inputs.Inventory, error) {
		if o.live.command != "" {
			return o.live.run(ctx, a.stderr)
		}
		return o.live.read(ctx, a.stdin, o.yes)
	})
	if a.tolerate(err) != nil {
		return err
	}
	a.notef("%s owner %q: %d live, %d missing, %d too recent to judge.", report.Timestamp(service.Now()), o.Owner, verdict.Live, len(verdict.Missing), verdict.Recent)
	if !o.yes {
		if verdict.TooMany != nil {
			defer a.notef("With --yes it would be refused: %s", report.Explain(verdict.TooMany))
		}
		return a.preview(service, verdict.Missing)
	}
	step, stop := a.progress("Freeing claims", len(verdict.Missing))
	outcomes, err := service.FreeMissing(ctx, verdict, step)
	if stop(); err != nil {
		return err
	}
	_, err = a.printFreed(service, outcomes)
	return err
}

// reconcileUntilStopped outlasts a round that fails: the cloud or the store may be back by the next.
func (a *app) reconcileUntilStopped(ctx context.Context, service *ipam.Service, o *reconcileOptions) {
	for ctx.Err() == nil {
		if err := cmp.Or(a.reconcile(ctx, service, o), a.reportPassedOver()); err != nil && ctx.Err() == nil {
			a.printError(err)
			a.notef("Trying again in %s.", o.every)
		}
		_ = a.out.Flush() // the writer keeps its error for the last flush
		select {
		case <-time.After(time.Duration(o.every)):
		case <-ctx.Done():
		}
	}
}
