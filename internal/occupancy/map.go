package occupancy

import (
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Root is the top of both trees. It is stored in the pool's head, so a small pool has no
// pages at all. The zero Root is an empty pool.
type Root struct {
	trees    [2]*node
	lastPage PageID
}

// Map reads and edits the occupancy below a Root. A copy of a Map is a savepoint:
// later edits do not show in it.
type Map struct {
	root    Root
	pages   *reader
	dropped []PageID
	// forgetUpTo is the time of the newest release that no longer matters.
	forgetUpTo int64
}

// Open returns the map below root. Freed runs older than forgetUpTo are dropped as
// their pages are rewritten.
func Open(root Root, cache *Cache, fetch Fetch, forgetUpTo time.Time) Map {
	return Map{root: root, pages: &reader{cache: cache, fetch: fetch}, forgetUpTo: forgetUpTo.Unix()}
}

func (m *Map) tree(f addrs.Family) *node {
	if n := m.root.trees[f.Index()]; n != nil {
		return n
	}
	return &node{}
}

// Put records a run in place of whatever its addresses had.
func (m *Map) Put(run Run) error { return m.replace(run.Range, []Run{run}) }

// Clear makes the addresses of r free, with no memory of a release.
func (m *Map) Clear(r netipx.IPRange) error { return m.replace(r, nil) }

// Sweep rewrites one page that holds releases which no longer matter, and reports whether
// there was one. Without it such pages would pile up behind the picking cursor.
func (m *Map) Sweep() (bool, error) {
	for _, f := range addrs.Families {
		var stale Run
		_, err := m.walk(m.tree(f), f.Space(), visitor{
			passOver: func(s *summary) bool { return !m.isForgotten(s.oldestFreed) },
			run: func(r Run) bool {
				stale = r
				return !m.isForgotten(r.restOrder())
			},
		})
		if err != nil {
			return false, err
		}
		if m.isForgotten(stale.restOrder()) {
			return true, m.Clear(stale.Range)
		}
	}
	return false, nil
}

func (m *Map) isForgotten(freedAt int64) bool { return freedAt != 0 && freedAt <= m.forgetUpTo }

func (m *Map) replace(r netipx.IPRange, with []Run) error {
	f := addrs.FamilyOf(r.From())
	top := m.tree(f)
	start, _ := top.overlapping(r)
	atEnd := start == len(top.runs)+len(top.links)
	top, err := m.rewrite(top, r, with, atEnd)
	for err == nil && len(top.links) == 1 {
		m.drop(top.links[0].page)
		top, err = m.pages.child(top.links, nil)
	}
	if err != nil {
		return err
	}
	if top.isOverfull() {
		top = &node{links: top.linked(0, atEnd)}
	}
	m.root.trees[f.Index()] = top
	return nil
}

// rewrite returns a copy of n in which r holds only the given runs.
func (m *Map) rewrite(n *node, r netipx.IPRange, with []Run, atEnd bool) (*node, error) {
	start, end := n.overlapping(r)
	if len(n.links) == 0 {
		return m.rewriteLeaf(n, start, end, r, with), nil
	}
	if start == end {
		if len(with) == 0 {
			return n, nil
		}
		start = max(start-1, 0)
		end = start + 1
	}
	links := append(make([]link, 0, len(n.links)+1), n.links[:start]...)
	for i := start; i < end; i++ {
		child, err := m.pages.child(n.links[i:end], nil)
		if err == nil {
			child, err = m.rewrite(child, r, with, atEnd)
		}
		if err != nil {
			return nil, err
		}
		with = nil
		if child.isEmpty() {
			m.drop(n.links[i].page)
		} else {
			links = append(links, child.linked(n.links[i].page, atEnd)...)
		}
	}
	return &node{links: append(links, n.links[end:]...)}, nil
}

func (m *Map) rewriteLeaf(n *node, start, end int, r netipx.IPRange, with []Run) *node {
	runs := append(make([]Run, 0, len(n.runs)+2), n.runs[:start]...)
	if start < end && n.runs[start].Range.From().Less(r.From()) {
		before := n.runs[start]
		before.Range = netipx.IPRangeFrom(before.Range.From(), r.From().Prev())
		runs = append(runs, before)
	}
	runs = append(runs, with...)
	if start < end && r.To().Less(n.runs[end-1].Range.To()) {
		after := n.runs[end-1]
		after.Range = netipx.IPRangeFrom(r.To().Next(), after.Range.To())
		runs = append(runs, after)
	}
	runs = append(runs, n.runs[end:]...)
	kept := runs[:0]
	for _, run := range runs {
		switch last := len(kept) - 1; {
		case m.isForgotten(run.restOrder()):
		case last >= 0 && kept[last].isContinuedBy(run):
			kept[last].Range = netipx.IPRangeFrom(kept[last].Range.From(), run.Range.To())
		default:
			kept = append(kept, run)
		}
	}
	return &node{runs: kept}
}

func (m *Map) drop(page PageID) {
	if page != 0 {
		m.dropped = append(slices.Clip(m.dropped), page)
	}
}
