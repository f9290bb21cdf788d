package cli

import (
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
booting VM has no Node. A line that could be misread stops it, and nothing is freed.`,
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
	if err != nil {
		return err
	}
	a.notef("%s owner %q: %d live, %d missing, %d too recent to judge.", report.Timestamp(service.Now()), o.Owner, verdict.Live, len(verdict.Missing), verdict.Recent)
	if !o.yes {
		return a.preview(service, verdict.Missing)
	}
	_, err = a.free(ctx, service, service.Free, verdict.Missing)
	return err
}

// reconcileUntilStopped outlasts a round that fails: the cloud or the store may be back by the next.
func (a *app) reconcileUntilStopped(ctx context.Context, service *ipam.Service, o *reconcileOptions) {
	for ctx.Err() == nil {
		if err := a.reconcile(ctx, service, o); err != nil && ctx.Err() == nil {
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
