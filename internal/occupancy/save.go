package occupancy

import (
	"slices"

	"terraform-provider-ipam/internal/addrs"
)

// MaxPageBytes is more than any page, or either half of a root, takes when stored.
const MaxPageBytes = 6 << 10

// Page is a page to store, or to delete when Value is nil.
type Page struct {
	ID    PageID
	Value []byte
}

// ChangedPages is the number of pages that Save would return.
func (m *Map) ChangedPages() int {
	return len(m.dropped) + m.tree(addrs.IPv4).unsavedPages() + m.tree(addrs.IPv6).unsavedPages()
}

// Save returns the root after the edits, and the pages to write with it.
func (m *Map) Save() (Root, []Page) {
	s := saver{root: m.root, cache: m.pages.cache}
	for _, f := range addrs.Families {
		s.root.trees[f.Index()] = s.save(m.tree(f))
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

func (s *saver) save(n *node) *node {
	if n.unsavedPages() == 0 {
		return n
	}
	links := slices.Clone(n.links)
	for i := range links {
		l := &links[i]
		if l.unsaved == nil {
			continue
		}
		if l.page == 0 {
			s.root.lastPage++
			l.page = s.root.lastPage
		}
		child := s.save(l.unsaved)
		value := appendNode(nil, child)
		l.hash, l.unsaved = hashOf(value), nil
		s.cache.keep(l.page, cached{hash: l.hash, node: child})
		s.pages = append(s.pages, Page{ID: l.page, Value: value})
	}
	return &node{links: links}
}
