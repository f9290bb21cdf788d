package cli

import (
	"cmp"
	"context"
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
  ipam list --owners 'ci-*' --within 10.30.0.0/25
  ipam list --expired --csv > expired.csv`,
		Args: noArguments,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			claims, err := a.read(ctx, service.List, filter)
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
	cmd.Flags().SortFlags = false
	a.filterFlags(cmd, &filter)
	cmd.Flags().BoolVar(&filter.Expired, "expired", false, "only claims past their lease")
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV")
	cmd.PreRunE = a.insteadOfJSON("csv", &asCSV)
	return cmd
}

func (a *app) filterFlags(cmd *cobra.Command, filter *model.Filter) {
	ownerFlags(cmd, filter, "only this owner's claims")
	cmd.Flags().Var(text(&filter.Name, "NAME"), "name", "only claims of this name, or the nodes of this group")
	a.poolFlag(cmd, &filter.Pool, "only claims in this pool")
	kindFlag(cmd, &filter.Kind)
	cmd.Flags().Var(labels(&filter.Labels), "label", "only claims with this label; repeat it for more")
	cmd.Flags().Var(ranges(&filter.Within), "within", "only claims that hold something in these ranges")
}

// read runs Service.List or Service.Records.
func (a *app) read(ctx context.Context, with func(context.Context, model.Filter) ([]model.Claim, error), filter model.Filter) ([]model.Claim, error) {
	_, stop := a.progress("Reading claims", 0)
	defer stop()
	claims, err := with(ctx, filter)
	return claims, a.tolerate(err)
}

func (a *app) printClaims(claims []model.Claim, now time.Time) error {
	if claims = model.Flatten(claims); a.json {
		return printJSONArray(a, claims, func(c *model.Claim) report.Claim { return report.NewClaim(c, now) })
	}
	// The group comes last, so that the other columns keep their places.
	printRows(a, []string{"NAME", "ADDRESSES", "KIND", "OWNER", "AGE", "STATUS", "ID", "GROUP"}, claims, func(c *model.Claim) []cell {
		return []cell{
			{text: cmp.Or(c.Name, "-")}, {text: strings.Join(c.Addresses(), ",")}, {text: string(c.Kind)}, {text: c.Owner},
			{text: report.Roughly(now.Sub(c.CreatedAt))}, statusCell(c, now), {text: c.ID.String(), style: faint}, {text: c.Group},
		}
	})
	return nil
}

func statusCell(c *model.Claim, now time.Time) cell {
	status, tone := report.DescribeStatus(c, now)
	return cell{text: status, style: tones[tone]}
}

func (a *app) printClaimsCSV(claims []model.Claim, now time.Time) error {
	header := []string{"id", "kind", "pool", "owner", "name", "labels", "addresses", "status", "expires_at", "created_at", "made_by", "group", "retained_until"}
	return printCSV(a, header, claims, func(c *model.Claim) []string {
		return []string{
			c.ID.String(), string(c.Kind), c.ID.Pool(), c.Owner, c.Name, labelsAsJSON(c.Labels), strings.Join(c.Addresses(), " "), string(c.Status(now)),
			report.Timestamp(c.ExpiresAt), report.Timestamp(c.CreatedAt), string(c.MadeBy), c.Group, report.Timestamp(c.RetainedUntil),
		}
	})
}

// labelsAsJSON puts labels in one cell or variable in a form that reads back, whatever they hold.
func labelsAsJSON(l model.Labels) string {
	encoded, _ := json.Marshal(report.OrNoLabels(l)) // text always encodes
	return string(encoded)
}
