package model

import (
	"cmp"
	"fmt"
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
	// KeepHistory is DefaultKeepHistory when zero.
	KeepHistory Duration `json:"keep_history,omitzero"`
	Quotas      []Quota  `json:"quotas,omitzero"`
	// Features lists what a release must understand to work on the pool. This one knows none.
	Features []string `json:"features,omitzero"`
	Unknown  Unknown  `json:"-"`
}

// Subnet is an on-link network and the facts that its hosts need.
type Subnet struct {
	CIDR    netip.Prefix `json:"cidr"`
	Gateway netip.Addr   `json:"gateway,omitzero"`
	// GatewayOnLink allows a gateway outside the network, which hosts reach without a route.
	GatewayOnLink bool         `json:"gateway_on_link,omitzero"`
	DNSServers    []netip.Addr `json:"dns_servers,omitzero"`
	Labels        Labels       `json:"labels,omitzero"`
}

// Check refuses a subnet that contradicts itself.
func (n *Subnet) Check() error {
	if !n.CIDR.IsValid() || n.CIDR != n.CIDR.Masked() {
		return Invalid("cidr", "A subnet needs a cidr with no host bits set.")
	}
	isOnLink := n.Gateway.Is4() == n.CIDR.Addr().Is4() && (n.GatewayOnLink || n.CIDR.IsSingleIP() || n.Gateway.IsLinkLocalUnicast())
	if n.Gateway.IsValid() && !n.CIDR.Contains(n.Gateway) && !isOnLink {
		return Invalid("gateway", "Gateway %s is neither inside %s nor a link-local address of that family.", n.Gateway, n.CIDR).Advise(SetGatewayOnLink)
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
		d.KeepHistory.CheckWholeSeconds("keep_history"),
		CheckQuotas(d.Quotas),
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

// Review looks for slips in a definition that is being written; a stored one is not held to it.
// A subnet that touches no range, beside a range in no subnet, is an error: one is mistyped.
func (d *Definition) Review() (warnings []string, err error) {
	subnets := SubnetRanges(d.Subnets)
	ranges := d.Ranges
	if ranges == nil {
		ranges = subnets
	}
	offered, networks := ranges.Set(), subnets.Set()
	bare := slices.IndexFunc(ranges, func(e addrs.Entry) bool { return len(networks.Clip(e.Range)) == 0 })
	for _, subnet := range subnets {
		switch {
		case len(offered.Clip(subnet.Range)) > 0:
		case bare >= 0:
			return nil, Invalid("subnets", "Subnet %s touches no range, and range %s lies in no subnet, so its addresses would get no gateway.\n"+
				"Correct the one that is mistyped, or remove that subnet.", subnet, ranges[bare])
		default:
			warnings = append(warnings, fmt.Sprintf("Subnet %s touches no range, so nothing is handed out from it.", subnet))
		}
	}
	for _, excluded := range d.Exclude {
		if len(offered.Clip(excluded.Range)) == 0 {
			warnings = append(warnings, fmt.Sprintf("The exclusion %s touches no range, so it excludes nothing.", excluded))
		}
	}
	if bare >= 0 && len(subnets) > 0 {
		warnings = append(warnings, fmt.Sprintf("Range %s lies in none of the subnets, so its addresses get no gateway.", ranges[bare]))
	}
	return warnings, nil
}
