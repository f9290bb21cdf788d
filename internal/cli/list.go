package cli

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

func (a *app) listCommand() *cobra.Command {
	var (
		filter model.Filter
		asCSV  bool
	)
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List claims, by name and then address",
		Example: `  ipam list --owner prod-eu
  ipam list --pool lan --kind node --label role=worker
  ipam list --expired --csv > expired.csv`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			claims, err := a.list(ctx, service, filter)
			switch {
			case err != nil:
				return err
			case asCSV:
				return a.printClaimsCSV(claims, service.Now())
			case len(claims) == 0:
				a.notef("No such claims in %s.", service.Store())
			}
			return a.printClaims(claims, service.Now())
		}),
	}
	cmd.Flags().Var(text(&filter.Owner, "OWNER"), "owner", "only this owner's claims")
	cmd.Flags().Var(text(&filter.Name, "NAME"), "name", "only claims of this name")
	cmd.Flags().Var(labels(&filter.Labels), "label", "only claims with this label; repeat it for more")
	cmd.Flags().BoolVar(&filter.Expired, "expired", false, "only claims past their lease")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	kindFlag(cmd, &filter.Kind)
	cmd.PreRunE = a.insteadOfJSON("csv", &asCSV)
	return cmd
}

func (a *app) list(ctx context.Context, service *ipam.Service, filter model.Filter) ([]model.Claim, error) {
	_, stop := a.progress("Reading claims", 0)
	defer stop()
	return service.List(ctx, filter)
}

func (a *app) printClaims(claims []model.Claim, now time.Time) error {
	if a.json {
		return printJSONArray(a, claims, func(c *model.Claim) report.Claim { return report.NewClaim(c, now) })
	}
	if len(claims) == 0 {
		return nil
	}
	headings := []cell{heading("NAME"), heading("ADDRESSES"), heading("KIND"), heading("OWNER"), heading("AGE"), heading("STATUS"), heading("ID")}
	a.printTable(headings, func(yield func([]cell) bool) {
		for i := range claims {
			c := &claims[i]
			if !yield([]cell{
				{text: cmp.Or(c.Name, "-")}, {text: strings.Join(c.Addresses(), ",")}, {text: string(c.Kind)}, {text: c.Owner},
				{text: report.Roughly(now.Sub(c.CreatedAt))}, statusCell(c, now), {text: c.ID.String(), style: faint},
			}) {
				return
			}
		}
	})
	return nil
}

func statusCell(c *model.Claim, now time.Time) cell {
	switch status := c.Status(now); {
	case status == model.StatusExpired:
		return cell{text: "expired " + report.Roughly(now.Sub(c.ExpiresAt)) + " ago", style: red}
	case status == model.StatusExpiring:
		return cell{text: "expiring in " + report.Roughly(c.ExpiresAt.Sub(now)), style: yellow}
	case !c.ExpiresAt.IsZero():
		return cell{text: "held for " + report.Roughly(c.ExpiresAt.Sub(now))}
	}
	return cell{text: "held"}
}

func (a *app) printClaimsCSV(claims []model.Claim, now time.Time) error {
	rows := csv.NewWriter(a.out)
	// The writer keeps its first error for Error.
	_ = rows.Write([]string{"id", "kind", "pool", "owner", "name", "labels", "addresses", "status", "expires_at", "created_at", "made_by"})
	for i := range claims {
		c := &claims[i]
		_ = rows.Write([]string{
			c.ID.String(), string(c.Kind), c.ID.Pool(), noFormula(c.Owner), noFormula(c.Name), labelsAsJSON(c.Labels),
			strings.Join(c.Addresses(), " "), string(c.Status(now)), report.Timestamp(c.ExpiresAt), report.Timestamp(c.CreatedAt), string(c.MadeBy),
		})
	}
	rows.Flush()
	return rows.Error()
}

// noFormula keeps a spreadsheet from running a cell, by the apostrophe that marks text there.
func noFormula(text string) string {
	if strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}

// labelsAsJSON puts labels in one cell or variable in a form that reads back, whatever they hold.
func labelsAsJSON(l model.Labels) string {
	encoded, _ := json.Marshal(report.OrNoLabels(l)) // text always encodes
	return string(encoded)
}
