package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const (
	barCells = 12
	// Owners take a scan of the claims, so they are shown only within these bounds.
	maxScannedPerPool = 1_000
	maxScanned        = 5_000
	shownOwners       = 3
	minOwnersWidth    = 20
)

func (a *app) poolsCommand() *cobra.Command {
	var prometheus bool
	cmd := &cobra.Command{
		Use:   "pools",
		Short: "Show how full each pool is, and who fills it",
		Long: `Show how full each pool is, and who fills it, in the order in which claims try them.
A child pool is drawn under its parent, and the quotas follow.
Each family has its own row. Large IPv6 counts are in /64s; --json has every digit.`,
		Example: `  ipam pools
  ipam pools --prometheus > ipam.prom.new && mv ipam.prom.new ipam.prom`,
		Args:    noArguments,
		PreRunE: a.insteadOfJSON("prometheus", &prometheus),
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			reports, err := service.Reports(ctx, model.PoolFilter{})
			if err == nil && len(reports) == 0 {
				a.notef("No pools in %s. An ipam_pool resource defines one.", service.Store())
			}
			switch err = a.tolerate(err); {
			case err != nil:
				return err
			case a.json:
				err = printJSONArray(a, reports, report.NewPool)
			case prometheus:
				// The metrics themselves say which pools were passed over.
				defer clear(a.passedOver)
				return (&report.Metrics{Now: service.Now(), Pools: reports, Unreadable: a.passedOver}).Write(a.out)
			case len(reports) > 0:
				shares, err := service.Shares(ctx, worthScanning(reports), maxScannedPerPool)
				if a.tolerate(err) != nil {
					return err
				}
				a.printPools(report.Tree(reports), shares)
				a.printQuotas(reports, shares)
			}
			return err
		}),
	}
	cmd.Flags().BoolVar(&prometheus, "prometheus", false, "print metrics for a text-file collector")
	return cmd
}

func worthScanning(reports []model.Report) (some []model.Report) {
	left := maxScanned
	for _, r := range reports {
		if r.Claims <= min(left, maxScannedPerPool) {
			some, left = append(some, r), left-r.Claims
		}
	}
	return some
}

func (a *app) printPools(reports []report.TreeNode, shares map[string][]model.Share) {
	count := func(title string) cell { return cell{text: title, style: bold, flushRight: true} }
	headings := []cell{
		heading("POOL"), heading("NAMESPACE"), heading("ROLES"), heading("RANGES"), heading("USAGE"),
		count("USED"), count("COOLING"), count("FREE"), heading("LARGEST OWNERS"),
	}
	var rows [][]cell
	firstRows := make([]int, len(reports))
	layOut := func(narrow bool) (room int) {
		rows = nil
		for i := range reports {
			firstRows[i] = len(rows)
			rows = append(rows, poolRows(reports[i], narrow)...)
		}
		return a.screen.columns - tableWidth(headings, slices.Values(rows))
	}
	room := layOut(false)
	if a.screen.columns > 0 && room < minOwnersWidth {
		room = layOut(true)
	}
	for i, r := range reports {
		owners := &rows[firstRows[i]][len(headings)-1]
		if list := shares[r.Name]; len(list) > 0 {
			owners.text = describeOwners(model.Lineages(list), func(text string) bool { return a.screen.columns == 0 || widthOf(text) <= room })
		} else if r.Claims > 0 {
			*owners = cell{text: "see: ipam map " + r.Name, style: faint}
		}
	}
	a.printTable(headings, slices.Values(rows))
}

// poolRows gives each family a row, or the size of IPv6 would hide that IPv4 is full. A narrow
// row has no roles, a short bar, and the family in place of the ranges.
func poolRows(r report.TreeNode, narrow bool) (rows [][]cell) {
	name := r.Branch + flagged(r.Report)
	roles := cmp.Or(report.JoinKinds(r.Roles), "by name")
	namespace := r.Namespace
	for i, family := range addrs.Families {
		ranges, usage := report.DescribeRanges(r.Ranges, family), r.ByFamily[i]
		if ranges == "" {
			continue
		}
		bar := usageBar(usage, barCells)
		if narrow {
			roles, ranges, bar = "", family.Title(), usageBar(usage, barCells/2)
		}
		cooling := cell{flushRight: true}
		if !usage.Cooling.IsZero() {
			cooling.text = report.Amount(usage.Cooling)
		}
		rows = append(rows, []cell{
			{text: name}, {text: namespace}, {text: roles}, {text: ranges}, bar,
			{text: report.Amount(usage.Used), flushRight: true}, cooling, {text: report.Amount(usage.Free), flushRight: true}, {},
		})
		name, namespace, roles = r.Indent, "", ""
	}
	return rows
}

func flagged(pool *model.Report) string {
	if flags := report.Flags(pool); len(flags) > 0 {
		return pool.Name + " (" + strings.Join(flags, ", ") + ")"
	}
	return pool.Name
}

func (a *app) printQuotas(pools []model.Report, shares map[string][]model.Share) {
	var rows [][]cell
	for i, pool := range pools {
		for _, q := range report.QuotaLimits(&pools[i], shares[pool.Name]) {
			rows = append(rows, []cell{
				{text: pool.Name}, {text: string(q.Owners)}, {text: report.Amount(q.Limit) + " " + q.Scope}, usageBar(q.Usage(), barCells),
				{text: report.Amount(q.Used), flushRight: true}, {text: q.Largest},
			})
		}
	}
	if len(rows) > 0 {
		fmt.Fprintln(a.out)
	}
	printRows(a, []string{"POOL", "QUOTA FOR", "LIMIT", "USAGE", "USED", "LARGEST"}, rows, func(row *[]cell) []cell { return *row })
}

func usageBar(u model.Usage, cells int) cell {
	taken := u.Used.Add(u.Cooling)
	filled := report.Scaled(taken, u.Total, cells)
	used := min(report.Scaled(u.Used, u.Total, cells), filled)
	label := report.Percent(u.Used, u.Total)
	if u.Free.IsZero() {
		label = "full"
	}
	bar := strings.Repeat("█", used) + strings.Repeat("▒", filled-used) + strings.Repeat("·", cells-filled)
	return cell{text: fmt.Sprintf("%s %4s", bar, label), style: cmp.Or(tones[report.UsageTone(u)], green)}
}

// describeOwners names as many of the largest owners as fit, and at least one.
func describeOwners(shares []model.Share, fits func(string) bool) string {
	for shown := min(len(shares), shownOwners); ; shown-- {
		var parts []string
		for _, share := range shares[:shown] {
			parts = append(parts, fmt.Sprintf("%s (%s)", share.Owner, report.Amount(share.Addresses)))
		}
		if shown < len(shares) {
			parts = append(parts, fmt.Sprintf("+%d", len(shares)-shown))
		}
		if text := strings.Join(parts, ", "); shown == 1 || fits(text) {
			return text
		}
	}
}
