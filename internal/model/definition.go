package model

import (
	"cmp"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// DefaultAddressSpace is the routing domain of a pool that names none.
const DefaultAddressSpace = "default"

// Definition is a pool as its platform team wrote it.
type Definition struct {
	Name string `json:"name"`
	// UID is random, and tells a pool from a later one of the same name.
	UID string `json:"uid"`
	// Ranges default to the CIDRs of Subnets.
	Ranges       addrs.Ranges `json:"ranges"`
	Exclude      addrs.Ranges `json:"exclude,omitzero"`
	Subnets      []Subnet     `json:"subnets,omitzero"`
	Roles        []Kind       `json:"roles,omitzero"`
	Namespace    string       `json:"namespace,omitzero"`
	Priority     int64        `json:"priority,omitzero"`
	AddressSpace string       `json:"address_space"`
	// Parent is the prefix claim that the pool lies in. The service fills in ParentCIDR.
	Parent         ID           `json:"parent,omitzero"`
	ParentCIDR     netip.Prefix `json:"parent_cidr,omitzero"`
	ReuseDelay     Duration     `json:"reuse_delay,omitzero"`
	ReclaimExpired bool         `json:"reclaim_expired,omitzero"`
	Frozen         bool         `json:"frozen,omitzero"`
	Labels         Labels       `json:"labels,omitzero"`
	Description    string       `json:"description,omitzero"`
}

// Subnet is an on-link network and the facts that its hosts need.
type Subnet struct {
	CIDR       netip.Prefix `json:"cidr"`
	Gateway    netip.Addr   `json:"gateway,omitzero"`
	DNSServers []netip.Addr `json:"dns_servers,omitzero"`
	Labels     Labels       `json:"labels,omitzero"`
}

// Check refuses a subnet that contradicts itself.
func (n *Subnet) Check() error {
	if !n.CIDR.IsValid() || n.CIDR != n.CIDR.Masked() {
		return Invalid("cidr", "A subnet needs a cidr with no host bits set.")
	}
	isLinkLocal := n.Gateway.IsLinkLocalUnicast() && n.Gateway.Is4() == n.CIDR.Addr().Is4()
	if n.Gateway.IsValid() && !n.CIDR.Contains(n.Gateway) && !isLinkLocal {
		return Invalid("gateway", "Gateway %s is neither inside %s nor a link-local address of that family.", n.Gateway, n.CIDR)
	}
	if slices.ContainsFunc(n.DNSServers, func(a netip.Addr) bool { return !a.IsValid() || a.Zone() != "" }) {
		return Invalid("dns_servers", "A DNS server of subnet %s is not a plain address.", n.CIDR)
	}
	return cmp.Or(CheckEntries("dns_servers", len(n.DNSServers)), n.Labels.Check("labels"))
}

// SubnetRanges returns the ranges of a pool that lists only subnets.
func SubnetRanges(subnets []Subnet) addrs.Ranges {
	var ranges addrs.Ranges
	for _, subnet := range subnets {
		ranges = append(ranges, addrs.Entry{Range: netipx.RangeOfPrefix(subnet.CIDR), IsCIDR: true})
	}
	return ranges
}

// Check refuses a definition that is wrong in itself, whatever the store holds.
func (d *Definition) Check() error {
	err := cmp.Or(
		CheckPoolName("name", d.Name),
		CheckText("namespace", d.Namespace),
		CheckText("address_space", d.AddressSpace),
		d.ReuseDelay.CheckWholeSeconds("reuse_delay"),
		d.Labels.Check("labels"),
		CheckDescription(d.Description),
		d.CheckAddresses(),
	)
	for _, role := range d.Roles {
		err = cmp.Or(err, role.check("roles"))
	}
	return err
}

// CheckAddresses is the part of Check that looks at ranges, exclusions and subnets.
func (d *Definition) CheckAddresses() error {
	err := cmp.Or(
		CheckEntries("ranges", len(d.Ranges)),
		CheckEntries("exclude", len(d.Exclude)),
		CheckEntries("subnets", len(d.Subnets)),
	)
	if err != nil {
		return err
	}
	switch {
	case d.Ranges == nil && len(d.Subnets) == 0:
		return Invalid("ranges", "A pool needs ranges or subnets.")
	case d.Ranges != nil && len(d.Ranges) == 0:
		return Invalid("ranges", "The list of ranges is empty. Add a range, or leave ranges out to offer the whole of each subnet.")
	}
	subnets := sortedSubnets(d.Subnets)
	for i := range subnets {
		if err := subnets[i].Check(); err != nil {
			return err
		}
		if i > 0 && subnets[i-1].CIDR.Overlaps(subnets[i].CIDR) {
			return Invalid("subnets", "Subnets %s and %s overlap, so an address would have two sets of facts. Keep one.",
				subnets[i-1].CIDR, subnets[i].CIDR)
		}
	}
	return nil
}

func sortedSubnets(subnets []Subnet) []Subnet {
	return slices.SortedFunc(slices.Values(subnets), func(a, b Subnet) int { return a.CIDR.Addr().Compare(b.CIDR.Addr()) })
}
