package occupancy

import (
	"container/heap"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Resting visits the parts of the freed runs that the search admits, until visit returns
// false. Those whose rest ends first come first; among equals, those after the cursor. It
// opens only the pages that can hold the next one.
func (m *Map) Resting(g GapSearch, cursor netip.Addr, visit func(Run) bool) error {
	var queue restQueue
	push := func(item restItem, span netipx.IPRange) {
		item.from, item.isBehind = span.From(), cursor.IsValid() && !cursor.Less(span.To())
		heap.Push(&queue, item)
	}
	open := func(n *node) {
		for _, run := range n.runs {
			if !g.admits(run) {
				continue
			}
			for _, part := range splitAfter(g.Within.Clip(run.Range), cursor) {
				run.Range = part
				push(restItem{order: run.restOrder(), run: run}, part)
			}
		}
		for i := range n.links {
			if l := &n.links[i]; l.oldestFreed != 0 && len(g.Within.Clip(l.span)) > 0 {
				push(restItem{order: l.oldestFreed, links: n.links[i:]}, l.span)
			}
		}
	}
	for _, f := range addrs.Families {
		open(m.tree(f))
	}
	for queue.Len() > 0 {
		item := heap.Pop(&queue).(restItem)
		if item.links == nil {
			if !visit(item.run) {
				return nil
			}
			continue
		}
		child, err := m.pages.child(item.links, func(s *summary) bool { return s.oldestFreed == 0 })
		if err != nil {
			return err
		}
		open(child)
	}
	return nil
}

func splitAfter(ranges addrs.Set, cursor netip.Addr) []netipx.IPRange {
	for i, r := range ranges {
		if r.Contains(cursor) && cursor != r.To() {
			return slices.Replace(ranges, i, i+1, netipx.IPRangeFrom(r.From(), cursor), netipx.IPRangeFrom(cursor.Next(), r.To()))
		}
	}
	return ranges
}

// restItem is a run, or the page behind links[0], which sorts no later than any of its runs.
type restItem struct {
	order    int64
	isBehind bool
	from     netip.Addr
	run      Run
	links    []link
}

type restQueue []restItem

func (q restQueue) Len() int      { return len(q) }
func (q restQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *restQueue) Push(x any)   { *q = append(*q, x.(restItem)) }

func (q restQueue) Less(i, j int) bool {
	switch a, b := &q[i], &q[j]; {
	case a.order != b.order:
		return a.order < b.order
	case a.isBehind != b.isBehind:
		return b.isBehind
	default:
		return a.from.Less(b.from)
	}
}

func (q *restQueue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
