package ipam

import (
	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// descendsFrom reports whether pool lies, at any depth, in a prefix of the named pool, and
// returns the pool of its line that hangs from that prefix.
func (c *catalog) descendsFrom(pool *Pool, ancestor string) (*Pool, bool) {
	// The bound ends a loop that a hand edit could make.
	for range len(c.byName) + 1 {
		if pool == nil || pool.Parent.IsZero() {
			break
		}
		if pool.Parent.pool == ancestor {
			return pool, true
		}
		pool = c.byName[pool.Parent.pool].pool
	}
	return nil, false
}

// checkOverlap refuses a pool that could hand out an address which another pool of its
// address space hands out or relies on.
func (c *catalog) checkOverlap(pool *Pool) error {
	for _, other := range c.pools {
		if err := c.checkPair(pool, other); err != nil {
			return err
		}
	}
	return nil
}

func (c *catalog) checkPair(pool, other *Pool) error {
	if other.Name == pool.Name || other.AddressSpace != pool.AddressSpace {
		return nil
	}
	own, theirs := c.offeredBeside(pool, other), c.offeredBeside(other, pool)
	const remedy = "Change the ranges or exclude those addresses. If the networks are not routed to each other, give each pool its own address_space."
	if shared := own.Intersect(theirs); len(shared) > 0 {
		return fail(ErrOverlap, "Pool %q overlaps pool %q at %s, in address space %q.\n%s",
			pool.Name, other.Name, shared, pool.AddressSpace, remedy).at("ranges")
	}
	const usedAsInfrastructure = "Pool %q would hand out %s, which is a gateway or DNS server of pool %q.\n%s"
	if shared := own.Intersect(other.infrastructure); len(shared) > 0 {
		return fail(ErrOverlap, usedAsInfrastructure, pool.Name, shared, other.Name, remedy).at("ranges")
	}
	if shared := theirs.Intersect(pool.infrastructure); len(shared) > 0 {
		return fail(ErrOverlap, usedAsInfrastructure, other.Name, shared, pool.Name, remedy).at("subnets")
	}
	return nil
}

// offeredBeside returns what pool offers, less the prefix that it has delegated to other.
func (c *catalog) offeredBeside(pool, other *Pool) addrs.Set {
	if child, ok := c.descendsFrom(other, pool.Name); ok {
		return pool.offered.Minus(addrs.Set{netipx.RangeOfPrefix(child.ParentCIDR)})
	}
	return pool.offered
}

// childrenOf names the pools that lie in a prefix.
func (c *catalog) childrenOf(prefix ID) (names []string) {
	for _, name := range c.names() {
		if pool := c.byName[name].pool; pool != nil && pool.Parent == prefix {
			names = append(names, name)
		}
	}
	return names
}

func (p *Pool) checkInsideParent() error {
	if outside := p.offered.Minus(addrs.SetOfPrefixes(p.ParentCIDR)); len(outside) > 0 {
		return invalid("ranges", "Pool %q must lie inside its parent prefix %s, but it offers %s.", p.Name, p.ParentCIDR, outside)
	}
	return nil
}
