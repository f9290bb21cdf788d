package model

import (
	"maps"
	"slices"
)

// Catalog is a set of pools. It is immutable.
type Catalog struct {
	// pools is in the order of ComparePools.
	pools  []*Pool
	byName map[string]*Pool
}

// NewCatalog returns the catalog of the pools, and owns the slice from then on.
func NewCatalog(pools []*Pool) *Catalog {
	slices.SortFunc(pools, ComparePools)
	c := &Catalog{pools: pools, byName: make(map[string]*Pool, len(pools))}
	for _, pool := range pools {
		c.byName[pool.Name] = pool
	}
	return c
}

// Pools returns the pools in the order in which claims try them.
func (c *Catalog) Pools() []*Pool { return c.pools }

// Pool returns the named pool, or nil.
func (c *Catalog) Pool(name string) *Pool { return c.byName[name] }

// With returns the catalog with one pool replaced, added or, for a nil pool, removed.
func (c *Catalog) With(name string, pool *Pool) *Catalog {
	next := &Catalog{byName: maps.Clone(c.byName), pools: slices.DeleteFunc(slices.Clone(c.pools), func(p *Pool) bool { return p.Name == name })}
	delete(next.byName, name)
	if pool != nil {
		at, _ := slices.BinarySearchFunc(next.pools, pool, ComparePools)
		next.pools, next.byName[name] = slices.Insert(next.pools, at, pool), pool
	}
	return next
}

// ParentsFirst returns the pools so that each child follows the pool that it hangs from.
func (c *Catalog) ParentsFirst() []*Pool {
	depth := func(pool *Pool) (n int) {
		for ; pool != nil && !pool.Parent.IsZero() && n <= len(c.pools); n++ {
			pool = c.byName[pool.Parent.pool]
		}
		return n
	}
	return slices.SortedStableFunc(slices.Values(c.pools), func(a, b *Pool) int { return depth(a) - depth(b) })
}

// DescendsFrom reports whether pool lies, at any depth, in a prefix of the named pool, and
// returns the pool of its line that hangs from that prefix.
func (c *Catalog) DescendsFrom(pool *Pool, ancestor string) (*Pool, bool) {
	// The bound ends a loop that a hand edit could make.
	for range len(c.byName) + 1 {
		if pool == nil || pool.Parent.IsZero() {
			break
		}
		if pool.Parent.Pool() == ancestor {
			return pool, true
		}
		pool = c.byName[pool.Parent.pool]
	}
	return nil, false
}

// ChildrenOf names the pools that lie in a prefix.
func (c *Catalog) ChildrenOf(prefix ID) (names []string) {
	for _, pool := range c.pools {
		if pool.Parent == prefix {
			names = append(names, pool.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Inventory says which pools there are, for the message about one that is missing.
func (c *Catalog) Inventory() string {
	if len(c.byName) == 0 {
		return "It has no pools at all. Check the store and the key prefix, or apply the configuration that defines the pools first."
	}
	return "Its pools are: " + JoinFew(slices.Sorted(maps.Keys(c.byName)), ", ") + ". Check the name, or apply the configuration that defines the pool first."
}

// PoolNotFound says that the store, which where names, has no such pool.
func PoolNotFound(name, where string) *Error {
	return Errorf(ErrPoolNotFound, "There is no pool %q in %s.", name, where).At("pool")
}
