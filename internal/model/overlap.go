package model

import (
	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// CheckOverlap refuses a pool that could hand out an address which another pool of its
// address space hands out or relies on.
func (c *Catalog) CheckOverlap(pool *Pool) error {
	for _, other := range c.pools {
		if err := c.CheckPair(pool, other); err != nil {
			return err
		}
	}
	return nil
}

// CheckPair is CheckOverlap for two pools.
func (c *Catalog) CheckPair(pool, other *Pool) error {
	if other.Name == pool.Name || other.AddressSpace != pool.AddressSpace {
		return nil
	}
	own, theirs := c.offeredBeside(pool, other), c.offeredBeside(other, pool)
	const remedy = "Change the ranges or exclude those addresses. If the networks are not routed to each other, give each pool its own address_space."
	if shared := own.Intersect(theirs); len(shared) > 0 {
		return Errorf(ErrOverlap, "Pool %q overlaps pool %q at %s, in address space %q.\n%s",
			pool.Name, other.Name, shared, pool.AddressSpace, remedy).At("ranges")
	}
	const usedAsInfrastructure = "Pool %q would hand out %s, which is a gateway or DNS server of pool %q.\n%s"
	if shared := own.Intersect(other.infrastructure); len(shared) > 0 {
		return Errorf(ErrOverlap, usedAsInfrastructure, pool.Name, shared, other.Name, remedy).At("ranges")
	}
	if shared := theirs.Intersect(pool.infrastructure); len(shared) > 0 {
		return Errorf(ErrOverlap, usedAsInfrastructure, other.Name, shared, pool.Name, remedy).At("subnets")
	}
	return nil
}

// offeredBeside returns what pool offers, less the prefix that it has delegated to other.
func (c *Catalog) offeredBeside(pool, other *Pool) addrs.Set {
	if child, ok := c.DescendsFrom(other, pool.Name); ok {
		return pool.offered.Minus(addrs.Set{netipx.RangeOfPrefix(child.ParentCIDR)})
	}
	return pool.offered
}
