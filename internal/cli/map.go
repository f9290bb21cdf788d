package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// ownerColours gives the largest owners a letter each. Red and yellow mean expired and cooling.
var ownerColours = []style{green, blue, magenta, cyan, green, blue, magenta, cyan}

var (
	markOthers  = mark{whole: "#", part: "+", meaning: "other owners"}
	markExpired = mark{whole: "!", part: "!", style: red, meaning: "expired"}
	markCooling = mark{whole: "~", part: "~", style: yellow, meaning: "cooling"}
	markFree    = mark{whole: "·", style: faint, meaning: "free"}
)

func (a *app) mapCommand() *cobra.Command {
	var name string
	return &cobra.Command{
		Use:   "map POOL",
		Short: "Draw a pool: what is free, held, expired and cooling",
		Long: `Draw a pool: what is free, held, expired and cooling. The largest owners get a letter
each. In a large pool one mark stands for many addresses, and shows who holds the most
of them; a close-up follows if the claims fill only a corner.`,
		Example: `  ipam map lan
  ipam map lan --json | jq .free`,
		Args:              oneArgument(text(&name, "POOL")),
		ValidArgsFunction: a.completePools,
		RunE: a.withService(func(ctx context.Context, service *ipam.Service) error {
			report, err := service.Report(ctx, name)
			if err != nil {
				return err
			}
			claims, err := a.list(ctx, service, model.Filter{Pool: name})
			if err != nil {
				return err
			}
			m := newPoolMap(&report, claims, service.Now())
			if a.json {
				return a.printJSON(m.json())
			}
			a.printMap(m)
			return nil
		}),
	}
}

// poolMap is a pool cut into pieces, each with the mark that stands for it.
type poolMap struct {
	report *model.Report
	owners []model.Share
	// marks are in the order of the legend.
	marks []*mark
	// taken is sorted, and leaves out what is free.
	taken []piece
	free  addrs.Set
}

func newPoolMap(report *model.Report, claims []model.Claim, now time.Time) *poolMap {
	m := &poolMap{report: report, owners: model.LargestOwners(claims)}
	byOwner := map[string]*mark{}
	for i, share := range m.owners[:min(len(m.owners), len(ownerColours))] {
		letter := string(rune('A' + i))
		byOwner[share.Owner] = &mark{whole: letter, part: strings.ToLower(letter), style: ownerColours[i], meaning: share.Owner}
		m.marks = append(m.marks, byOwner[share.Owner])
	}
	m.marks = append(m.marks, &markOthers, &markExpired, &markCooling, &markFree)
	for i := range claims {
		with := byOwner[claims[i].Owner]
		if claims[i].Status(now) == model.StatusExpired {
			with = &markExpired
		} else if with == nil {
			with = &markOthers
		}
		for _, block := range claims[i].Blocks {
			m.taken = append(m.taken, piece{netipx.RangeOfPrefix(block), with})
		}
	}
	// The report is a moment older than the claims, so what it calls cooling may be held by now.
	for _, r := range report.CoolingRanges.Minus(setOf(m.taken)) {
		m.taken = append(m.taken, piece{r, &markCooling})
	}
	slices.SortFunc(m.taken, func(x, y piece) int { return x.From().Compare(y.From()) })
	m.free = report.Counted().Minus(setOf(m.taken))
	return m
}

func setOf(pieces []piece) addrs.Set {
	ranges := make([]netipx.IPRange, len(pieces))
	for i, p := range pieces {
		ranges[i] = p.IPRange
	}
	return addrs.NewSet(ranges...)
}

func (m *poolMap) json() any {
	where := func(keep func(*mark) bool) addrs.Set {
		return setOf(slices.DeleteFunc(slices.Clone(m.taken), func(p piece) bool { return !keep(p.mark) }))
	}
	texts := func(set addrs.Set) []string {
		ranges := make([]string, len(set))
		for i, r := range set {
			ranges[i] = addrs.FormatRange(r)
		}
		return ranges
	}
	return struct {
		Pool    string        `json:"pool"`
		Free    []string      `json:"free"`
		Held    []string      `json:"held"`
		Expired []string      `json:"expired"`
		Cooling []string      `json:"cooling"`
		Owners  []model.Share `json:"owners"`
	}{
		Pool: m.report.Name, Free: texts(m.free), Owners: orEmpty(m.owners),
		Held:    texts(where(func(k *mark) bool { return k != &markExpired && k != &markCooling })),
		Expired: texts(where(func(k *mark) bool { return k == &markExpired })),
		Cooling: texts(where(func(k *mark) bool { return k == &markCooling })),
	}
}

func (a *app) printMap(m *poolMap) {
	gap := ""
	for i, family := range addrs.Families {
		p := picture{family: family, free: m.free.Of(family)}
		p.taken = slices.DeleteFunc(slices.Clone(m.taken), func(p piece) bool { return addrs.FamilyOf(p.From()) != family })
		if len(p.free)+len(p.taken) == 0 {
			continue
		}
		bar := usageBar(m.report.ByFamily[i], barCells)
		fmt.Fprintf(a.out, "%s%s  %s  %s\n", gap, a.screen.paint(bold, m.report.Name), describeRanges(m.report.Ranges, family), a.screen.paint(bar.style, bar.text))
		a.printPicture(&p)
		a.printLegend(m.marks, &p)
		gap = "\n"
	}
}

func (a *app) printLegend(marks []*mark, p *picture) {
	sizes := map[*mark]addrs.Count{&markFree: p.free.Size()}
	total := p.free.Size()
	for _, piece := range p.taken {
		sizes[piece.mark], total = sizes[piece.mark].Add(addrs.Size(piece.IPRange)), total.Add(addrs.Size(piece.IPRange))
	}
	var rows [][]cell
	for _, k := range marks {
		if size := sizes[k]; !size.IsZero() || k == &markFree {
			rows = append(rows, []cell{
				{text: k.whole, style: k.style}, {text: k.meaning}, {text: amount(size), flushRight: true}, {text: percent(size, total), flushRight: true},
			})
		}
	}
	fmt.Fprintln(a.out)
	a.printTable(nil, slices.Values(rows))
}
