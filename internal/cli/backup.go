package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export",
		Short: "Write every pool and claim, and the history, to stdout",
		Long: `Write every pool and claim, and the history, to stdout, as lines of JSON. Each pool is
taken at one moment, and writers are not held up. An export that is cut short cannot
be imported.`,
		Example: `  ipam export > backup.new && mv backup.new backup.jsonl
  ipam export --file ipam.db | ipam import --consul-address consul.example.com:8500 -`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			step, stop := a.progress("Exporting claims", 0)
			totals, err := service.Export(ctx, a.out, step)
			if stop(); err != nil {
				return err
			}
			if err := a.out.Flush(); err != nil {
				return err
			}
			a.notef("Exported %s and %s from %s.", report.Plural(totals.Pools, "pool"), report.Plural(totals.Claims, "claim"), service.Store())
			return nil
		}),
	}
}

func (a *app) importCommand() *cobra.Command {
	var path string
	return &cobra.Command{
		Use:   "import FILE",
		Short: "Add the pools and claims of an export, with their ids",
		Long: `Add the pools and claims of an export, with their ids, so that existing states go on
working. FILE may be - for stdin.

It overwrites nothing. If it is interrupted, run it again with the same file. The
pools arrive recovering, since the export lacks what was claimed after it: see
ipam recover.`,
		Example:           `  ipam import backup.jsonl`,
		Args:              oneArgument(text(&path, "FILE")),
		ValidArgsFunction: completeFiles,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			backup, err := readInput(ctx, a.stdin, path, func(_ string, file *os.File) (*ipam.Backup, error) { return ipam.ReadBackup(file) })
			if err != nil {
				return err
			}
			step, stop := a.progress("Importing claims", backup.Claims)
			imported, err := service.Import(ctx, backup, step)
			if stop(); err != nil {
				return err
			}
			a.noteImported(service, backup, imported)
			if imported.Skipped = report.OrEmpty(imported.Skipped); a.json {
				return a.printJSON(imported)
			}
			return nil
		}),
	}
}

func (a *app) noteImported(service *ipam.Service, backup *ipam.Backup, imported model.Imported) {
	if len(imported.Skipped) > 0 {
		a.notef("Left as they are, since an earlier import finished them: %s.", model.JoinFew(imported.Skipped, ", "))
	}
	if imported.Pools == 0 {
		a.notef("Nothing was imported into %s.", service.Store())
		return
	}
	a.notef("Imported %s and %s into %s.", report.Plural(imported.Pools, "pool"), report.Plural(imported.Claims, "claim"), service.Store())
	a.notef("They are recovering, since the export lacks what was claimed after %s.\n%s",
		cmp.Or(report.Timestamp(backup.TakenAt), "it was taken"), report.Advice(model.Remedy{Action: model.Recover}))
}
