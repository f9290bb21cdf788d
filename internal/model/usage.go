package model

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Usage counts addresses exactly. Total is the sum of the other three.
type Usage struct{ Total, Used, Cooling, Free addrs.Count }

// Add returns the sum of two counts.
func (u Usage) Add(other Usage) Usage {
	return Usage{u.Total.Add(other.Total), u.Used.Add(other.Used), u.Cooling.Add(other.Cooling), u.Free.Add(other.Free)}
}

// Report is a pool with its counts at one moment.
type Report struct {
	*Pool
	// Usage covers both families, and ByFamily each, in the order of addrs.Families.
	Usage
	ByFamily [2]Usage
	Claims   int
	// CoolingRanges are the addresses that wait out the pool's reuse delay, or are kept for a removed node.
	CoolingRanges addrs.Set
	// Mark moves with every write, renewals too.
	Mark Mark
	// Recovery is set while the pool is recovering.
	Recovery *Recovery
	// Trend has up to 32 samples, oldest first.
	Trend     []Sample
	QuotaUses []QuotaUse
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
	return slices.SortedFunc(maps.Values(byOwner), compareShares)
}

func compareShares(a, b Share) int {
	switch {
	case a.Addresses == b.Addresses:
		return cmp.Compare(a.Owner, b.Owner)
	case b.Addresses.Less(a.Addresses):
		return -1
	}
	return 1
}

// Sample is how many addresses were held at the first write of a day, in the order of addrs.Families.
type Sample struct {
	At   time.Time
	Used [2]float64
}

// State is what an address is to a pool.
type State string

// The states.
const (
	StateFree      State = "free"
	StateHeld      State = "held"
	StateResting   State = "resting"
	StateCooling   State = "cooling"
	StateGateway   State = "gateway"
	StateDNSServer State = "dns_server"
	StateExcluded  State = "excluded"
	// StateNetwork is that of a network or broadcast address.
	StateNetwork State = "network_or_broadcast"
)

// Standing is an address's state in one pool. Until is set while it rests or cools.
type Standing struct {
	Pool  string    `json:"pool"`
	State State     `json:"state"`
	Until time.Time `json:"until,omitzero"`
}

// RestingRange is addresses that were freed together. They cannot be picked before
// CoolingUntil, and are picked last before Until.
type RestingRange struct {
	Range               netipx.IPRange
	CoolingUntil, Until time.Time
}

// Lineages joins the shares of owners that differ only in their last number, such as ci-1 to
// ci-83, where there are three or more. The largest comes first.
func Lineages(shares []Share) (joined []Share) {
	byStem := map[string][]Share{}
	for _, share := range shares {
		stem := share.Owner
		if end := strings.LastIndexFunc(stem, isDigit); end >= 0 {
			stem = strings.TrimRightFunc(stem[:end], isDigit) + "\x00" + stem[end+1:]
		}
		byStem[stem] = append(byStem[stem], share)
	}
	for _, kin := range byStem {
		if len(kin) < 3 {
			joined = append(joined, kin...)
			continue
		}
		slices.SortFunc(kin, func(a, b Share) int { return CompareNatural(a.Owner, b.Owner) })
		lineage := Share{Owner: kin[0].Owner + " to " + kin[len(kin)-1].Owner}
		for _, share := range kin {
			lineage.Addresses = lineage.Addresses.Add(share.Addresses)
		}
		joined = append(joined, lineage)
	}
	slices.SortFunc(joined, compareShares)
	return joined
}
