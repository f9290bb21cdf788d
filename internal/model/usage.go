package model

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-ipam/internal/addrs"
)

// Usage counts addresses exactly. Total is the sum of the other three.
type Usage struct{ Total, Used, Cooling, Free addrs.Count }

// Report is a pool with its counts at one moment.
type Report struct {
	*Pool
	// Usage covers both families, and ByFamily each, in the order of addrs.Families.
	Usage
	ByFamily [2]Usage
	Claims   int
	// CoolingRanges are the addresses that wait out the pool's reuse delay.
	CoolingRanges addrs.Set
}

// Share is how much one owner holds.
type Share struct {
	Owner     string      `json:"owner"`
	Addresses addrs.Count `json:"addresses"`
}

// LargestOwners returns the share of each owner of the claims, the largest first.
func LargestOwners(claims []Claim) []Share {
	byOwner := map[string]Share{}
	for i := range claims {
		owner := claims[i].Owner
		byOwner[owner] = Share{Owner: owner, Addresses: byOwner[owner].Addresses.Add(claims[i].Size())}
	}
	return slices.SortedFunc(maps.Values(byOwner), func(a, b Share) int {
		switch {
		case a.Addresses == b.Addresses:
			return cmp.Compare(a.Owner, b.Owner)
		case b.Addresses.Less(a.Addresses):
			return -1
		}
		return 1
	})
}
