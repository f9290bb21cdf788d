package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) checkCommand() *cobra.Command {
	var repair bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Verify every pool against its claims",
		Long: `Verify every pool against its claims. It writes nothing, and can run under load.
The exit code is 1 while problems remain. It also names the witnesses that are off.

--repair rebuilds what derives from the claims. An address whose record is gone stays
held, until its state restores it or it is released by id.`,
		Example: `  ipam check
  ipam check --repair`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			checkup, err := a.check(ctx, service)
			if err == nil && repair && countRepairable(checkup.Problems) > 0 {
				checkup, err = a.repair(ctx, service, checkup.Problems)
			}
			if err != nil {
				return err
			}
			if err := a.printProblems(checkup.Problems); err != nil {
				return err
			}
			for _, witness := range service.Witnesses(ctx) {
				if witness.Off != "" {
					a.notef("A restored store is less likely to be noticed, with witnesses off (%s): %s.", witness.Name, witness.Off)
				}
			}
			checked := fmt.Sprintf("Checked %s and %s in %s", report.Plural(checkup.Pools, "pool"), report.Plural(checkup.Claims, "claim"), service.Store())
			if len(checkup.Problems) > 0 {
				return model.Errorf(model.ErrDamaged, "%s: %s, of which `ipam check --repair` can mend %d.",
					checked, report.Plural(len(checkup.Problems), "problem"), countRepairable(checkup.Problems))
			}
			a.notef("%s: no problems.", checked)
			return nil
		}),
	}
	cmd.Flags().BoolVar(&repair, "repair", false, "rebuild what derives from the claims, and check again")
	return cmd
}

func (a *app) check(ctx context.Context, service *ipam.Service) (model.Checkup, error) {
	step, stop := a.progress("Checking keys", 0)
	defer stop()
	checkup, err := service.Check(ctx, step)
	for i, p := range checkup.Problems {
		checkup.Problems[i].Detail = strings.TrimSpace(p.Detail + " " + strings.ReplaceAll(report.Advice(p.Remedy), "\n", " "))
	}
	return checkup, err
}

// repair says what it mends before it starts. It returns what is left.
func (a *app) repair(ctx context.Context, service *ipam.Service, problems []model.Problem) (model.Checkup, error) {
	for _, p := range problems {
		if p.Repairable {
			a.notef("Repairing %s: %s", visible(p.Key), p.Detail)
		}
	}
	_, stop := a.progress("Repairing", 0)
	err := service.Repair(ctx, problems)
	if stop(); err != nil {
		return model.Checkup{}, err
	}
	return a.check(ctx, service)
}

func (a *app) printProblems(problems []model.Problem) error {
	if a.json {
		return printJSONArray(a, problems, func(p *model.Problem) *model.Problem { return p })
	}
	for _, p := range problems {
		remedy := a.screen.paint(red, "needs you")
		if p.Repairable {
			remedy = a.screen.paint(yellow, "repairable")
		}
		fmt.Fprintf(a.out, "%s (%s)\n  %s\n", a.screen.paint(bold, visible(p.Key)), remedy, visible(p.Detail))
	}
	return nil
}

func countRepairable(problems []model.Problem) (n int) {
	for _, p := range problems {
		if p.Repairable {
			n++
		}
	}
	return n
}
