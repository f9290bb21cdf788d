package occupancy

import (
	"slices"
	"sort"

	"go4.org/netipx"
)

// The most that one page holds. Tests lower them to reach deep trees with few runs.
var (
	maxRuns  = 64
	maxLinks = 48
)

// PageID numbers a stored page, from 1.
type PageID uint32

// node is a leaf of runs or a list of links, sorted and disjoint. It is never changed once
// built: an edit copies the path to it, so that a refused operation leaves no trace.
type node struct {
	runs  []Run
	links []link
}

// link leads to a child node.
type link struct {
	summary
	// page is 0 until the child is first stored.
	page PageID
	hash uint64
	// unsaved is the child when it differs from its stored page: edited, or carried by the root.
	unsaved *node
}

func (n *node) isEmpty() bool { return len(n.runs) == 0 && len(n.links) == 0 }

func (n *node) summary() summary {
	var s summary
	for i := range n.runs {
		s.extend(n.runs[i].summary())
	}
	for i := range n.links {
		s.extend(n.links[i].summary)
	}
	return s
}

// overlapping returns the bounds of the runs or links that overlap r. With none, both
// bounds are the place where r would go.
func (n *node) overlapping(r netipx.IPRange) (start, end int) {
	count, span := len(n.runs), func(i int) netipx.IPRange { return n.runs[i].Range }
	if len(n.links) > 0 {
		count, span = len(n.links), func(i int) netipx.IPRange { return n.links[i].span }
	}
	start = sort.Search(count, func(i int) bool { return !span(i).To().Less(r.From()) })
	end = sort.Search(count, func(i int) bool { return r.To().Less(span(i).From()) })
	return start, end
}

func (n *node) isOverfull() bool { return len(n.runs) > maxRuns || len(n.links) > maxLinks }

// linked returns links to the node: one, or two when it has outgrown a page. A tree that
// grows at its end leaves full pages behind, and a small one at the cursor.
func (n *node) linked(page PageID, atEnd bool) []link {
	if !n.isOverfull() {
		return []link{{summary: n.summary(), page: page, unsaved: n}}
	}
	runs, links := len(n.runs)/2, len(n.links)/2
	if atEnd {
		runs, links = min(len(n.runs), maxRuns), min(len(n.links), maxLinks)
	}
	left := &node{runs: n.runs[:runs:runs], links: n.links[:links:links]}
	right := &node{runs: n.runs[runs:], links: n.links[links:]}
	return slices.Concat(left.linked(page, atEnd), right.linked(0, atEnd))
}
