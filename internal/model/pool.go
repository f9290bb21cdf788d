package model

import (
	"cmp"
	"net/netip"
	"slices"
	"sort"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Pool is a checked definition with the address sets that follow from it. It is immutable.
type Pool struct {
	Definition
	// infrastructure holds the gateways and DNS servers.
	infrastructure addrs.Set
	// offered is what prefixes are cut from, and singles what single addresses come from.
	offered, singles addrs.Set
	// JoinFew and implied are each sorted and disjoint. An implied subnet is a CIDR of Ranges.
	listed, implied []Subnet
}

// NewPool checks a definition and works out what it offers.
func NewPool(d Definition) (*Pool, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if d.Ranges == nil {
		d.Ranges = SubnetRanges(d.Subnets)
	}
	p := &Pool{Definition: d, listed: sortedSubnets(d.Subnets)}
	for _, cidr := range d.Ranges.WidestCIDRs() {
		if around := subnetAt(p.listed, cidr.Addr()); around == nil || around.CIDR.Bits() > cidr.Bits() {
			p.implied = append(p.implied, Subnet{CIDR: cidr})
		}
	}
	var infrastructure, reserved []netipx.IPRange
	for _, subnet := range slices.Concat(p.listed, p.implied) {
		reserved = append(reserved, addrs.Reserved(subnet.CIDR)...)
		if subnet.Gateway.IsValid() {
			infrastructure = append(infrastructure, addrs.One(subnet.Gateway))
		}
		for _, server := range subnet.DNSServers {
			infrastructure = append(infrastructure, addrs.One(server))
		}
	}
	p.infrastructure = addrs.NewSet(infrastructure...)
	p.offered = d.Ranges.Set().Minus(slices.Concat(d.Exclude.Set(), p.infrastructure))
	p.singles = p.offered.Minus(reserved)
	return p, nil
}

// SubnetOf returns the subnet that an address lies in, or nil.
func (p *Pool) SubnetOf(a netip.Addr) *Subnet {
	return cmp.Or(subnetAt(p.listed, a), subnetAt(p.implied, a))
}

// DNSServers returns those of the subnets of a family, each once. A node group has this one
// list, so that it does not change when nodes come and go.
func (p *Pool) DNSServers(family addrs.Family) (servers []netip.Addr) {
	for _, subnet := range p.Subnets {
		for _, server := range subnet.DNSServers {
			if addrs.FamilyOf(subnet.CIDR.Addr()) == family && !slices.Contains(servers, server) {
				servers = append(servers, server)
			}
		}
	}
	return servers
}

func subnetAt(sorted []Subnet, a netip.Addr) *Subnet {
	i := sort.Search(len(sorted), func(i int) bool { return a.Less(sorted[i].CIDR.Addr()) }) - 1
	if i < 0 || !sorted[i].CIDR.Contains(a) {
		return nil
	}
	return &sorted[i]
}

// Counted returns the addresses that picks for the pool's roles can take.
func (p *Pool) Counted() addrs.Set {
	switch isVIP := func(role Kind) bool { return role == KindVIP || role == KindVIPSet }; {
	case len(p.Roles) == 0 || slices.Contains(p.Roles, KindNode):
		return p.CountedFor(KindNode)
	case !slices.ContainsFunc(p.Roles, isVIP):
		return p.CountedFor(KindPrefix)
	case slices.Contains(p.Roles, KindPrefix):
		return p.CountedFor(KindNode)
	}
	return p.CountedFor(KindVIP)
}

// CountedFor returns the addresses that picks for one kind can take.
func (p *Pool) CountedFor(kind Kind) (counted addrs.Set) {
	// Beyond a /8, the ranges between what VIPs skip would be too many, and no such pool ever fills.
	if (kind != KindVIP && kind != KindVIPSet) || addrs.CountOf(1<<24).Less(p.singles.Of(addrs.IPv4).Size()) {
		return p.Offer(kind)
	}
	for _, r := range p.singles {
		counted = slices.AppendSeq(counted, addrs.WithoutOctetEdges(r))
	}
	return counted
}

// Offered returns every address that some claim can hold.
func (p *Pool) Offered() addrs.Set { return p.offered }

// Singles returns the addresses that can be held one by one.
func (p *Pool) Singles() addrs.Set { return p.singles }

// Offer returns the addresses that a claim of the kind can hold.
func (p *Pool) Offer(kind Kind) addrs.Set {
	if kind == KindPrefix {
		return p.offered
	}
	return p.singles
}

// Offers reports whether a claim of the kind can hold the block.
func (p *Pool) Offers(kind Kind, block netip.Prefix) bool {
	return p.Offer(kind).Covers(netipx.RangeOfPrefix(block))
}

// WhyNotOffered completes the sentence "it …" for a block that the pool does not offer.
func (p *Pool) WhyNotOffered(block netip.Prefix) string {
	r := netipx.RangeOfPrefix(block)
	switch ranges := p.Ranges.Set(); {
	case !ranges.Covers(r):
		return "is outside its ranges (" + ranges.String() + ")"
	case len(p.infrastructure.Clip(r)) > 0:
		return "would take the gateway or DNS server " + p.infrastructure.Clip(r).String()
	case !p.offered.Covers(r):
		return "is excluded"
	}
	return "is the network or broadcast address of its subnet"
}

// ComparePools gives the order in which pools are tried and listed.
func ComparePools(a, b *Pool) int {
	return cmp.Or(cmp.Compare(a.Priority, b.Priority), cmp.Compare(a.Name, b.Name))
}

// CheckInsideParent refuses a child pool that reaches outside its prefix.
func (p *Pool) CheckInsideParent() error {
	if outside := p.offered.Minus(addrs.SetOfPrefixes(p.ParentCIDR)); len(outside) > 0 {
		return Invalid("ranges", "Pool %q must lie inside its parent prefix %s, but it offers %s.", p.Name, p.ParentCIDR, outside)
	}
	return nil
}

// StandingOf says what an address is to the pool, whoever holds it. It is "" if the pool has no use for it.
func (p *Pool) StandingOf(a netip.Addr) State {
	switch one := addrs.One(a); {
	case p.Counted().Covers(one) || p.singles.Covers(one):
		return StateFree
	case slices.ContainsFunc(p.listed, func(s Subnet) bool { return s.Gateway == a }):
		return StateGateway
	case p.infrastructure.Covers(one):
		return StateDNSServer
	case p.offered.Covers(one):
		return StateNetwork
	case p.Ranges.Set().Covers(one):
		return StateExcluded
	}
	return ""
}
