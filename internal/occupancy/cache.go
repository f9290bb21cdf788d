package occupancy

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"terraform-provider-ipam/internal/addrs"
)

// maxReadAhead bounds one Fetch, which must fit in one transaction.
const maxReadAhead = 48

// Fetch reads stored pages. Missing ones are left out.
type Fetch func(ids []PageID) (map[PageID][]byte, error)

// MismatchError says that a stored page is not the one its link describes. Either the
// root is out of date or the page is damaged.
type MismatchError struct{ Page PageID }

func (e *MismatchError) Error() string {
	return fmt.Sprintf("page %08x is missing or does not match its checksum", uint32(e.Page))
}

// maxCachedPages is twice what a pool of the largest size has, and takes about 50 MB.
const maxCachedPages = 8192

// Cache keeps the most recently used pages between operations. A page is used only when its
// hash is the one that a link asks for, so nothing in it can go stale. The zero Cache is
// empty. It is safe for concurrent use.
type Cache struct {
	once  sync.Once
	pages *lru.Cache[pageKey, cached]
	pool  string
}

type pageKey struct {
	pool string
	page PageID
}

// For returns the part of the cache that holds one pool's pages.
func (c *Cache) For(pool string) *Cache { return &Cache{pages: c.all(), pool: pool} }

func (c *Cache) all() *lru.Cache[pageKey, cached] {
	c.once.Do(func() {
		if c.pages == nil {
			c.pages, _ = lru.New[pageKey, cached](maxCachedPages) // fails only for a size below 1
		}
	})
	return c.pages
}

func (c *Cache) get(id PageID) cached {
	page, _ := c.all().Get(pageKey{c.pool, id})
	return page
}

func (c *Cache) keep(id PageID, page cached) { c.all().Add(pageKey{c.pool, id}, page) }
func (c *Cache) forget(id PageID)            { c.all().Remove(pageKey{c.pool, id}) }

// cached holds a page as stored, or as decoded once it has been used.
type cached struct {
	hash  uint64
	value []byte
	node  *node
}

// Add offers a page that was read from the store.
func (c *Cache) Add(id PageID, value []byte) {
	if hash := hashOf(value); c.get(id).hash != hash {
		c.keep(id, cached{hash: hash, value: value})
	}
}

func hashOf(value []byte) uint64 {
	sum := sha256.Sum256(value)
	return binary.BigEndian.Uint64(sum[:])
}

// reader loads the pages of one Map.
type reader struct {
	cache *Cache
	fetch Fetch
	// ahead grows with every fetch, so that a long walk takes few requests.
	ahead int
}

// child returns the node behind links[0]. When that takes a fetch, it reads ahead among
// the other links, except those that the walk will pass over.
func (r *reader) child(links []link, passOver func(*summary) bool) (*node, error) {
	l := &links[0]
	if l.unsaved != nil {
		return l.unsaved, nil
	}
	page := r.cache.get(l.page)
	if page.hash != l.hash {
		values, err := r.fetchAhead(links, passOver)
		if err != nil {
			return nil, err
		}
		page = cached{hash: hashOf(values[l.page]), value: values[l.page]}
	}
	if page.hash == l.hash && page.node == nil {
		d := decoder{rest: page.value}
		if n := d.node(addrs.FamilyOf(l.span.From()), 0); d.finish() == nil && n.summary() == l.summary {
			page = cached{hash: page.hash, node: n}
			r.cache.keep(l.page, page)
		}
	}
	if page.node == nil {
		return nil, &MismatchError{Page: l.page}
	}
	return page.node, nil
}

func (r *reader) fetchAhead(links []link, passOver func(*summary) bool) (map[PageID][]byte, error) {
	ids := []PageID{links[0].page}
	for i := 1; i < len(links) && len(ids) <= r.ahead; i++ {
		l := &links[i]
		if l.unsaved == nil && r.cache.get(l.page).hash != l.hash && (passOver == nil || !passOver(&l.summary)) {
			ids = append(ids, l.page)
		}
	}
	r.ahead = min(2*r.ahead+1, maxReadAhead-1)
	values, err := r.fetch(ids)
	for id, value := range values {
		r.cache.Add(id, value)
	}
	return values, err
}
