package report

import (
	"fmt"
	"net/netip"
	"slices"
	"sort"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

const (
	// A row has 2^rowBits cells.
	rowBits        = 5
	maxRows        = 16
	maxCloseUpRows = 8
	// minZoomBits is how much finer a close-up must be to be worth its space.
	minZoomBits = 3
)

// FamilyMap is one family of a pool's map. Its cost follows the number of segments, never their size.
type FamilyMap struct {
	Family addrs.Family
	free   addrs.Set
	taken  []segment
}

// Grid is aligned rows of cells of equal size.
type Grid struct {
	Rows    []Row
	CloseUp bool
}

// Row is a line of cells, or stands for Skipped rows that are all free.
type Row struct {
	Start   netip.Addr
	Cells   []Cell
	Skipped int
}

// Cell is a block with the category that has the most of it.
type Cell struct {
	Block      netip.Prefix
	Category   Category
	PartlyFree bool
}

// Scale says what one cell stands for.
func (g Grid) Scale() string {
	if block := g.Rows[0].Cells[0].Block; !block.IsSingleIP() {
		return fmt.Sprintf("a /%d", block.Bits())
	}
	return "one address"
}

// Grids returns the whole, and then a close-up if the claims fill only a corner.
func (m FamilyMap) Grids() []Grid {
	taken := setOf(m.taken)
	whole := m.rowsOver(addrs.NewSet(slices.Concat(taken, m.free)...), 0, maxRows)
	grids := []Grid{{Rows: m.draw(whole)}}
	smallest := m.Family.Bits()
	for _, s := range m.taken {
		smallest = min(smallest, addrs.WidestBlock(s.IPRange))
	}
	if closeUp := m.rowsOver(taken, smallest, maxCloseUpRows); len(closeUp) > 0 && closeUp[0].Bits() >= whole[0].Bits()+minZoomBits {
		grids = append(grids, Grid{Rows: m.draw(closeUp), CloseUp: true})
	}
	return grids
}

// rowsOver returns the finest rows, with cells of at least 2^cellBits addresses, of which limit
// cover the set. Rows that the set does not touch are left out.
func (m FamilyMap) rowsOver(set addrs.Set, cellBits, limit int) []netip.Prefix {
	for length := max(m.Family.Bits()-rowBits-cellBits, 0); ; length-- {
		var rows []netip.Prefix
		for _, r := range set {
			for at := r.From(); at.IsValid() && !r.To().Less(at) && len(rows) <= limit; {
				row := netip.PrefixFrom(at, length).Masked()
				if len(rows) == 0 || rows[len(rows)-1] != row {
					rows = append(rows, row)
				}
				at = netipx.PrefixLastIP(row).Next()
			}
		}
		if len(rows) <= limit {
			return rows
		}
	}
}

func (m FamilyMap) draw(blocks []netip.Prefix) (rows []Row) {
	for n := 0; n < len(blocks); n++ {
		row := Row{Start: blocks[n].Addr()}
		if run := m.freeRows(blocks, n); len(blocks) > maxCloseUpRows && run > 2 {
			row.Skipped, n = run, n+run-1
		}
		for at := row.Start; row.Skipped == 0 && len(row.Cells) < 1<<rowBits; {
			block := netip.PrefixFrom(at, blocks[n].Bits()+rowBits)
			row.Cells, at = append(row.Cells, m.cell(block)), netipx.PrefixLastIP(block).Next()
		}
		rows = append(rows, row)
	}
	return rows
}

func (m FamilyMap) cell(block netip.Prefix) Cell {
	var sizes [NotOffered + 1]addrs.Count
	r, most := netipx.RangeOfPrefix(block), NotOffered
	first := sort.Search(len(m.taken), func(i int) bool { return !m.taken[i].To().Less(r.From()) })
	for _, s := range m.taken[first:] {
		if !s.Overlaps(r) {
			break
		}
		if sizes[s.category] = sizes[s.category].Add(addrs.Size(addrs.Overlap(s.IPRange, r))); sizes[most].Less(sizes[s.category]) {
			most = s.category
		}
	}
	hasFree := len(m.free.Clip(r)) > 0
	if hasFree && most == NotOffered {
		return Cell{Block: block, Category: Free}
	}
	return Cell{Block: block, Category: most, PartlyFree: hasFree}
}

// freeRows counts the rows from n on that hold nothing, between two others that hold nothing.
func (m FamilyMap) freeRows(rows []netip.Prefix, n int) int {
	free := 0
	for n > 0 && n-1+free < len(rows) && m.cell(rows[n-1+free]).Category == Free {
		free++
	}
	return free - 2
}

// LegendEntry is how much of a family one category has.
type LegendEntry struct {
	Category Category
	Size     addrs.Count
	Percent  string
}

// Legend lists the categories that occur, and always Free.
func (m FamilyMap) Legend() (entries []LegendEntry) {
	total := m.free.Size()
	sizes := [...]addrs.Count{Free: total}
	for _, s := range m.taken {
		sizes[s.category], total = sizes[s.category].Add(addrs.Size(s.IPRange)), total.Add(addrs.Size(s.IPRange))
	}
	for category, size := range sizes {
		if !size.IsZero() || Category(category) == Free {
			entries = append(entries, LegendEntry{Category(category), size, Percent(size, total)})
		}
	}
	return entries
}
