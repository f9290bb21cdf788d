package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) orphansCommand() *cobra.Command {
	var (
		owner string
		paths []string
	)
	cmd := &cobra.Command{
		Use:   "orphans --owner OWNER --state FILE...",
		Short: "List an owner's Terraform-made claims that no state holds",
		Long: `List an owner's Terraform-made claims that none of the given states holds, such as
those of an apply that was killed. Give every state of the owner, while no apply runs.

It frees nothing, since their machines may be running: it prints the line that would.`,
		Example: `  ipam orphans --owner prod-eu --state terraform.tfstate
  terraform state pull | ipam orphans --owner prod-eu --state -`,
		// A shell pattern after --state leaves all but its first file here.
		Args: func(_ *cobra.Command, args []string) error {
			paths = append(paths, args...)
			return nil
		},
		ValidArgsFunction: completeFiles,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			var inStates []model.ID
			for _, path := range paths {
				ids, err := readInput(ctx, a.stdin, path, func(source string, file *os.File) ([]model.ID, error) { return inputs.ReadState(source, file) })
				if err != nil {
					return err
				}
				inStates = append(inStates, ids...)
			}
			orphans, held, err := service.Orphans(ctx, owner, inStates)
			if a.tolerate(err) != nil {
				return err
			}
			err = a.printClaims(orphans, service.Now())
			a.adviseOnOrphans(owner, orphans, held)
			return err
		}),
	}
	cmd.Flags().Var(text(&owner, "OWNER"), "owner", "whose claims to look for (required)")
	cmd.Flags().Var(&value{placeholder: "FILE", repeatable: true, set: func(path string) error {
		paths = append(paths, path)
		return nil
	}}, "state", "a state file or the output of show -json; - is stdin (required)")
	requireFlags(cmd, "owner", "state")
	complete(cmd, "state", completeFiles)
	return cmd
}

func (a *app) adviseOnOrphans(owner string, orphans []model.Claim, held int) {
	a.notef("Owner %q has %s, and %s in the given states.", owner, report.Plural(len(orphans), "orphan"), report.Plural(held, "claim"))
	if len(orphans) == 0 {
		return
	}
	if held == 0 {
		a.notef("Check that those are the right states: they hold none of its claims.")
	}
	release := []string{"release"}
	for i := range orphans {
		release = append(release, orphans[i].ID.String())
	}
	a.notef("Once no apply runs and no machine uses these addresses, free them with:")
	if line := a.store.command(release...); a.json {
		a.notef("%s", line)
	} else {
		fmt.Fprintln(a.out, line)
	}
}
