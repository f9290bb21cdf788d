package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

type adoptOptions struct {
	ipam.AdoptOptions
	path    string
	columns inputs.Columns
	yes     bool
}

func (a *app) adoptCommand() *cobra.Command {
	o := adoptOptions{columns: inputs.Columns{}}
	cmd := &cobra.Command{
		Use:   "adopt FILE",
		Short: "Record addresses that are already in use, from a CSV file",
		Long: `Record addresses that are already in use, from a CSV file as a spreadsheet, NetBox or
phpIPAM saves it. FILE may be - for stdin.

Without --yes it only shows what it would do, with every conflict and its line. A file
with a conflict writes nothing. After an interruption, run it again.

A resource or an "ipam claim" of the same owner, kind and name takes its claim over.`,
		Example: `  ipam adopt netbox.csv --owner legacy
  ipam adopt hosts.csv --column name=Server --column owner=Cluster --yes`,
		Args:              oneArgument(text(&o.path, "FILE")),
		ValidArgsFunction: completeFiles,
		RunE:              a.withService(func(ctx context.Context, service *ipam.Service) error { return a.adopt(ctx, service, &o) }),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Var(text(&o.Owner, "OWNER"), "owner", "the owner of rows that name none")
	flags.Var(columns(o.columns), "column", "read address, ipv6, name, owner or kind from this column; - is none")
	flags.Var(text(&o.AddressSpace, "NAME"), "address-space", "use only the pools of this address space")
	flags.BoolVar(&o.SkipUnpooled, "skip-unpooled", false, "skip addresses that lie in no pool")
	flags.BoolVar(&o.RenameDuplicates, "rename-duplicates", false, "call a name's further addresses NAME@ADDRESS")
	flags.BoolVar(&o.yes, "yes", false, "record them")
	return cmd
}

func columns(into inputs.Columns) *value {
	return &value{placeholder: "FIELD=HEADER", repeatable: true, set: func(pair string) error {
		name, header, _ := strings.Cut(pair, "=")
		switch field := inputs.Field(strings.ToLower(strings.TrimSpace(name))); {
		case !slices.Contains(inputs.Fields, field) || strings.TrimSpace(header) == "":
			return fmt.Errorf("write FIELD=HEADER, where FIELD is one of %v", inputs.Fields)
		case into[field] != "":
			return fmt.Errorf("the %s is given twice", field)
		case field == inputs.FieldAddress && header == inputs.NoColumn:
			return errors.New("the address needs a column")
		default:
			into[field] = header
		}
		return nil
	}}
}

func (a *app) adopt(ctx context.Context, service *ipam.Service, o *adoptOptions) error {
	sheet, err := readInput(ctx, a.stdin, o.path, func(source string, file *os.File) (*inputs.Sheet, error) {
		return inputs.ReadSheet(source, file, o.columns)
	})
	if err != nil {
		return err
	}
	read := sheet.Columns
	_, stop := a.progress("Comparing with the store", 0)
	adoption, err := service.PlanAdoption(ctx, sheet.Rows, o.AdoptOptions)
	if stop(); err != nil {
		return err
	}
	if err = adoption.Check(); err == nil && o.yes {
		step, stop := a.progress("Adopting", adoption.Count(model.AdoptionNew))
		err = service.Adopt(ctx, adoption, step)
		stop()
	}
	if a.json {
		err = cmp.Or(err, printJSONArray(a, adoption, func(adoptee **model.Adoptee) report.Adoptee { return report.NewAdoptee(*adoptee) }))
	} else if !o.yes {
		a.printAdoption(adoption)
	}
	a.noteReasons(adoption)
	a.notef("Columns: %s.", read)
	a.noteAdopted(adoption, o.yes)
	return err
}

func (a *app) printAdoption(adoption model.Adoption) {
	styles := map[model.AdoptionStatus]style{model.AdoptionConflict: red, model.AdoptionSkipped: yellow, model.AdoptionRecorded: faint}
	headings := []cell{heading("LINE"), heading("NAME"), heading("ADDRESSES"), heading("KIND"), heading("OWNER"), heading("POOL"), heading("STATUS")}
	a.printTable(headings, func(yield func([]cell) bool) {
		for _, adoptee := range adoption {
			claim := adoptee.Claim()
			if !yield([]cell{
				{text: fmt.Sprint(adoptee.Lines[0]), flushRight: true}, {text: cmp.Or(claim.Name, "-")}, {text: strings.Join(claim.Addresses(), ",")},
				{text: string(claim.Kind)}, {text: claim.Owner}, {text: adoptee.Pool}, {text: string(adoptee.Status), style: styles[adoptee.Status]},
			}) {
				return
			}
		}
	})
}

// noteReasons explains the first skips, and then every conflict.
func (a *app) noteReasons(adoption model.Adoption) {
	skips := 0
	for _, adoptee := range adoption {
		if adoptee.Status == model.AdoptionSkipped && skips < maxNotes {
			a.notef("Line %d is skipped: %s", adoptee.Lines[0], adoptee.Reason)
			skips++
		}
	}
	if more := adoption.Count(model.AdoptionSkipped) - skips; more > 0 {
		a.notef("--json has the reasons for %d more.", more)
	}
	for _, adoptee := range adoption {
		if adoptee.Status == model.AdoptionConflict {
			a.notef("Line %d: %s", adoptee.Lines[0], adoptee.Reason)
		}
	}
}

func (a *app) noteAdopted(adoption model.Adoption, yes bool) {
	left := adoption.Count(model.AdoptionNew)
	others := fmt.Sprintf("%d already recorded, %d skipped", adoption.Count(model.AdoptionRecorded), adoption.Count(model.AdoptionSkipped))
	switch done := report.Plural(adoption.Count(model.AdoptionDone), "claim"); {
	case adoption.Check() != nil:
	case left == 0:
		a.notef("Adopted %s; %s.", done, others)
	case yes:
		a.notef("Adopted %s, with %d to go. Run it again for the rest.", done, left)
	default:
		a.notef("Would adopt %s; %s. Nothing was changed: add --yes to do it.", report.Plural(left, "claim"), others)
	}
}
