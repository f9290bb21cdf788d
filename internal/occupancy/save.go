package occupancy

import (
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/addrs"
)

const (
	// MaxPageBytes is more than any page takes when stored.
	MaxPageBytes = 6 << 10
	// maxCarried is how many nodes below the top of a tree the root carries at most.
	maxCarried = 3
	// MaxRootBytes is more than any root takes when stored.
	MaxRootBytes = 2 * (1 + maxCarried) * MaxPageBytes
)

// Page is a page to store, or to delete when Value is nil.
type Page struct {
	ID    PageID
	Value []byte
}

// Cursors hold, for each family, the address at which edits go on, if there is one. The
// root carries the edited nodes on the way there, so that the next pick in a large pool
// reads and writes no page.
type Cursors [2]netip.Addr

// ChangedPages is the number of pages that Save would return.
func (m *Map) ChangedPages(cursors Cursors) int {
	count := len(m.dropped)
	for i, f := range addrs.Families {
		count += m.tree(f).changedPages(cursors[i], maxCarried)
	}
	return count
}

// carried returns the index of the link whose node stays in the root, or -1.
func (n *node) carried(cursor netip.Addr, room int) int {
	if room == 0 || !cursor.IsValid() || len(n.links) == 0 {
		return -1
	}
	_, end := n.overlapping(addrs.One(cursor))
	if at := max(end-1, 0); at == len(n.links)-1 || n.links[at].widestGap > 0 {
		return at
	}
	return -1 // it is full, so the next pick goes elsewhere
}

func (n *node) changedPages(cursor netip.Addr, room int) (count int) {
	carried := n.carried(cursor, room)
	for i := range n.links {
		switch child := n.links[i].unsaved; {
		case child == nil:
		case i == carried:
			count += child.changedPages(cursor, room-1)
		default:
			count += 1 + child.changedPages(cursor, 0)
		}
	}
	return count
}

// Save returns the root after the edits, and the pages to write with it.
func (m *Map) Save(cursors Cursors) (Root, []Page) {
	s := saver{root: m.root, cache: m.pages.cache}
	for i, f := range addrs.Families {
		s.root.trees[i] = s.save(m.tree(f), cursors[i], maxCarried)
	}
	for _, id := range m.dropped {
		s.cache.forget(id)
		s.pages = append(s.pages, Page{ID: id})
	}
	return s.root, s.pages
}

type saver struct {
	root  Root
	cache *Cache
	pages []Page
}

func (s *saver) save(n *node, cursor netip.Addr, room int) *node {
	if n.changedPages(cursor, room) == 0 {
		return n
	}
	links, carried := slices.Clone(n.links), n.carried(cursor, room)
	for i := range links {
		switch l := &links[i]; {
		case l.unsaved == nil:
		case i == carried:
			l.unsaved = s.save(l.unsaved, cursor, room-1)
		default:
			s.store(l, s.save(l.unsaved, cursor, 0))
		}
	}
	return &node{links: links}
}

func (s *saver) store(l *link, child *node) {
	if l.page == 0 {
		s.root.lastPage++
		l.page = s.root.lastPage
	}
	value := appendNode(nil, child)
	l.hash, l.unsaved = hashOf(value), nil
	s.cache.keep(l.page, cached{hash: l.hash, node: child})
	s.pages = append(s.pages, Page{ID: l.page, Value: value})
}

// Superseded returns the pages whose nodes the root carries in a newer form. They stay
// stored, unread, until they are written again.
func (r Root) Superseded() (ids []PageID) {
	for nodes := slices.Clone(r.trees[:]); len(nodes) > 0; nodes = nodes[1:] {
		for i := 0; nodes[0] != nil && i < len(nodes[0].links); i++ {
			if l := &nodes[0].links[i]; l.unsaved != nil {
				ids, nodes = append(ids, l.page), append(nodes, l.unsaved)
			}
		}
	}
	return ids
}
