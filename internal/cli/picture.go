package cli

import (
	"fmt"
	"net/netip"
	"slices"
	"sort"
	"strings"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

const (
	// A row has 2^rowBits cells.
	rowBits        = 5
	cellsPerGroup  = 8
	maxRows        = 16
	maxCloseUpRows = 8
	// minZoomBits is how much finer a close-up must be to be worth its space.
	minZoomBits = 3
)

// mark is how a cell is drawn: whole, or part when some of the cell is free.
type mark struct {
	whole, part string
	style       style
	meaning     string
}

type piece struct {
	netipx.IPRange
	mark *mark
}

// picture is one family of a pool. Its cost follows the number of pieces, never their size.
type picture struct {
	family addrs.Family
	free   addrs.Set
	// taken is sorted and disjoint.
	taken []piece
}

// grid is the aligned rows that cover some addresses, each cut into cells of 2^cellBits addresses.
type grid struct {
	rows     []netip.Prefix
	cellBits int
}

// gridOver returns the finest grid, with cells of at least cellBits, that covers the set in
// limit rows. Rows that the set does not touch are left out.
func (p *picture) gridOver(set addrs.Set, cellBits, limit int) grid {
	for g := (grid{cellBits: min(cellBits, p.family.Bits()-rowBits)}); ; g = (grid{cellBits: g.cellBits + 1}) {
		for _, r := range set {
			for at := r.From(); at.IsValid() && !r.To().Less(at) && len(g.rows) <= limit; {
				row := netip.PrefixFrom(at, p.family.Bits()-rowBits-g.cellBits).Masked()
				if len(g.rows) == 0 || g.rows[len(g.rows)-1] != row {
					g.rows = append(g.rows, row)
				}
				at = netipx.PrefixLastIP(row).Next()
			}
		}
		if len(g.rows) <= limit {
			return g
		}
	}
}

// markOf returns the mark that has the most of a cell, or nil if the pool has none of it.
func (p *picture) markOf(cell netipx.IPRange) (most *mark, hasFree bool) {
	sizes := map[*mark]addrs.Count{}
	first := sort.Search(len(p.taken), func(i int) bool { return !p.taken[i].To().Less(cell.From()) })
	for _, piece := range p.taken[first:] {
		if !piece.Overlaps(cell) {
			break
		}
		if sizes[piece.mark] = sizes[piece.mark].Add(addrs.Size(addrs.Overlap(piece.IPRange, cell))); sizes[most].Less(sizes[piece.mark]) {
			most = piece.mark
		}
	}
	if hasFree = len(p.free.Clip(cell)) > 0; most == nil && hasFree {
		return &markFree, false
	}
	return most, hasFree
}

// idleRows counts the rows from n on that hold nothing, between two others that hold nothing.
func (p *picture) idleRows(rows []netip.Prefix, n int) int {
	idle := 0
	for ; n > 0 && n-1+idle < len(rows); idle++ {
		if most, _ := p.markOf(netipx.RangeOfPrefix(rows[n-1+idle])); most != &markFree {
			break
		}
	}
	return idle - 2
}

func (a *app) printPicture(p *picture) {
	taken := setOf(p.taken)
	whole := p.gridOver(addrs.NewSet(slices.Concat(taken, p.free)...), 0, maxRows)
	a.printGrid(p, whole, "")
	if len(taken) == 0 {
		return
	}
	smallest := p.family.Bits()
	for _, piece := range p.taken {
		smallest = min(smallest, addrs.WidestBlock(piece.IPRange))
	}
	if closeUp := p.gridOver(taken, smallest, maxCloseUpRows); closeUp.cellBits+minZoomBits <= whole.cellBits {
		a.printGrid(p, closeUp, "Close-up. ")
	}
}

func (a *app) printGrid(p *picture, g grid, title string) {
	labelWidth, cellLength := 0, p.family.Bits()-g.cellBits
	for _, row := range g.rows {
		labelWidth = max(labelWidth, len(row.Addr().String()))
	}
	var (
		lines    []string
		anyParts bool
	)
	for n := 0; n < len(g.rows); n++ {
		if run := p.idleRows(g.rows, n); len(g.rows) > maxCloseUpRows && run > 2 {
			lines = append(lines, fmt.Sprintf("%-*s  %s", labelWidth, "⋮", a.screen.paint(faint, counted(run, "more free row"))))
			n += run - 1
			continue
		}
		row := g.rows[n]
		var line strings.Builder
		for i, at := 0, row.Addr(); i < 1<<rowBits; i++ {
			if i%cellsPerGroup == 0 {
				line.WriteByte(' ')
			}
			cell := netipx.RangeOfPrefix(netip.PrefixFrom(at, cellLength))
			switch most, hasFree := p.markOf(cell); {
			case most == nil:
				line.WriteByte(' ')
			case hasFree:
				line.WriteString(a.screen.paint(most.style, most.part))
				anyParts = anyParts || most.part != most.whole
			default:
				line.WriteString(a.screen.paint(most.style, most.whole))
			}
			at = cell.To().Next()
		}
		lines = append(lines, fmt.Sprintf("%-*s %s", labelWidth, row.Addr(), strings.TrimRight(line.String(), " ")))
	}
	scale := "One mark is one address."
	if g.cellBits > 0 {
		scale = fmt.Sprintf("One mark is a /%d.", cellLength)
	}
	if anyParts {
		scale += " A small letter or + is partly free."
	}
	fmt.Fprintf(a.out, "\n%s\n%s\n", a.screen.paint(faint, title+scale), strings.Join(lines, "\n"))
}
