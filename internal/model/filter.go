package model

import (
	"net/netip"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// PoolFilter selects pools by what they declare. Its zero fields select all.
type PoolFilter struct {
	Namespace string
	Role      Kind
	Labels    Labels
}

// Filter selects claims. Its zero fields select all.
type Filter struct {
	// Name is that of a claim, a node or a node's group.
	Owner, Pool, Name string
	Owners            Pattern
	Kind              Kind
	MadeBy            Maker
	Labels            Labels
	// Within selects the claims that hold something there.
	Within  addrs.Ranges
	Expired bool
}

// Matches reports whether the filter selects a claim. A group's record has the kind node.
func (f *Filter) Matches(c *Claim, now time.Time) bool {
	switch {
	case f.Owner != "" && c.Owner != f.Owner, f.Owners != "" && !f.Owners.Matches(c.Owner):
	case f.Pool != "" && c.ID.Pool() != f.Pool, f.Name != "" && c.Name != f.Name && c.Group != f.Name:
	case f.Kind != "" && c.Kind != f.Kind && c.Kind.Role() != f.Kind, f.MadeBy != "" && c.MadeBy != f.MadeBy:
	case !c.Labels.Has(f.Labels), f.Expired && c.Status(now) != StatusExpired, c.HasLapsed(now):
	default:
		return len(f.Within) == 0 || slices.ContainsFunc(c.Blocks, func(block netip.Prefix) bool {
			return slices.ContainsFunc(f.Within, func(e addrs.Entry) bool { return e.Range.Overlaps(netipx.RangeOfPrefix(block)) })
		})
	}
	return false
}
