package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const cellsPerGroup = 8

// symbol is how a cell is drawn: whole, or part when some of the cell is free.
type symbol struct {
	whole, part string
	style       style
}

// symbols gives the largest owners a letter each. Red and yellow are for the states.
var symbols = [...]symbol{
	{"A", "a", green}, {"B", "b", blue}, {"C", "c", magenta}, {"D", "d", cyan},
	{"E", "e", green}, {"F", "f", blue}, {"G", "g", magenta}, {"H", "h", cyan},
	report.OtherOwners: {"#", "+", plain},
	report.Expired:     {"!", "!", red},
	report.Cooling:     {"~", "~", yellow},
	report.Retained:    {"=", "=", yellow},
	report.Resting:     {"-", "-", faint},
	report.Free:        {"·", "·", faint},
	report.NotOffered:  {" ", " ", plain},
}

func (a *app) mapCommand() *cobra.Command {
	var name string
	return &cobra.Command{
		Use:   "map POOL",
		Short: "Draw a pool: what is free, and who holds the rest",
		Long: `Draw a pool: what is free, resting, cooling, held, retained and expired. The largest
owners get a letter each. In a large pool one mark stands for many addresses, and shows
who holds the most of them; a close-up follows if the claims fill only a corner.`,
		Example: `  ipam map lan
  ipam map lan --json | jq .free`,
		Args:              oneArgument(text(&name, "POOL")),
		ValidArgsFunction: a.completePools,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			pool, err := service.Report(ctx, name)
			if err != nil {
				return err
			}
			claims, err := a.read(ctx, service.List, model.Filter{Pool: name})
			if err != nil {
				return err
			}
			resting, err := service.Resting(ctx, name)
			if err != nil {
				return err
			}
			m := report.NewPoolMap(&pool, claims, resting, service.Now())
			if a.json {
				return a.printJSON(m.Ranges())
			}
			a.printMap(m)
			return nil
		}),
	}
}

func (a *app) printMap(m *report.PoolMap) {
	for i, part := range m.Families() {
		if i > 0 {
			fmt.Fprintln(a.out)
		}
		bar := usageBar(m.Pool.ByFamily[part.Family.Index()], barCells)
		fmt.Fprintf(a.out, "%s  %s  %s\n", a.screen.paint(bold, flagged(m.Pool)), report.DescribeRanges(m.Pool.Ranges, part.Family), a.screen.paint(bar.style, bar.text))
		for _, grid := range part.Grids() {
			a.printGrid(grid)
		}
		var legend [][]cell
		for _, entry := range part.Legend() {
			legend = append(legend, []cell{
				{text: symbols[entry.Category].whole, style: symbols[entry.Category].style}, {text: m.Meaning(entry.Category)},
				{text: report.Amount(entry.Size), flushRight: true}, {text: entry.Percent, flushRight: true},
			})
		}
		fmt.Fprintln(a.out)
		a.printTable(nil, slices.Values(legend))
	}
	a.printQuotas([]model.Report{*m.Pool}, map[string][]model.Share{m.Pool.Name: m.Owners})
}

func (a *app) printGrid(g report.Grid) {
	labelWidth := 0
	for _, row := range g.Rows {
		labelWidth = max(labelWidth, len(row.Start.String()))
	}
	var lines []string
	title, parts := "One mark is "+g.Scale()+".", ""
	for _, row := range g.Rows {
		if row.Skipped > 0 {
			lines = append(lines, fmt.Sprintf("%-*s  %s", labelWidth, "⋮", a.screen.paint(faint, report.Plural(row.Skipped, "more free row"))))
			continue
		}
		var line strings.Builder
		for i, c := range row.Cells {
			if i%cellsPerGroup == 0 {
				line.WriteByte(' ')
			}
			s := symbols[c.Category]
			if c.PartlyFree && s.part != s.whole {
				s.whole, parts = s.part, " A small letter or + is partly free."
			}
			line.WriteString(a.screen.paint(s.style, s.whole))
		}
		lines = append(lines, fmt.Sprintf("%-*s %s", labelWidth, row.Start, strings.TrimRight(line.String(), " ")))
	}
	if g.CloseUp {
		title = "Close-up. " + title
	}
	fmt.Fprintf(a.out, "\n%s\n%s\n", a.screen.paint(faint, title+parts), strings.Join(lines, "\n"))
}
