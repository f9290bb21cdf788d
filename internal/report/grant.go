package report

import (
	"net/netip"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Grant is a claim with the attributes of its kind's resource.
type Grant struct {
	Claim
	PoolLabels model.Labels `json:"pool_labels"`
	*Host
	*Families
	Endpoint     string     `json:"endpoint,omitzero"`
	URL          string     `json:"url,omitzero"`
	HostCIDRs    []string   `json:"host_cidrs,omitzero"`
	Ranges       []string   `json:"ranges,omitzero"`
	CIDR         string     `json:"cidr,omitzero"`
	PrefixLength *int       `json:"prefix_length"`
	FirstAddress netip.Addr `json:"first_address,omitzero"`
	LastAddress  netip.Addr `json:"last_address,omitzero"`
}

type Families struct {
	IPv4 *Host `json:"ipv4"`
	IPv6 *Host `json:"ipv6"`
}

// Host is what a machine needs to know about one address. Outside any subnet, that is only the address.
type Host struct {
	Address      netip.Addr    `json:"address"`
	AddressCIDR  *netip.Prefix `json:"address_cidr"`
	PrefixLength *int          `json:"prefix_length"`
	Subnet       *netip.Prefix `json:"subnet"`
	SubnetLabels model.Labels  `json:"subnet_labels"`
	Gateway      *netip.Addr   `json:"gateway"`
	DNSServers   []netip.Addr  `json:"dns_servers"`
}

func NewGrant(g *model.Grant, now time.Time) Grant {
	j := Grant{Claim: NewClaim(&g.Claim, now), PoolLabels: OrNoLabels(g.Pool.Labels)}
	switch first := g.Blocks[0]; g.Kind {
	case model.KindPrefix:
		j.CIDR, j.PrefixLength, j.FirstAddress, j.LastAddress = first.String(), new(first.Bits()), first.Addr(), netipx.PrefixLastIP(first)
	case model.KindVIPSet:
		for _, block := range g.Blocks {
			j.HostCIDRs, j.Ranges = append(j.HostCIDRs, block.String()), append(j.Ranges, netipx.RangeOfPrefix(block).String())
		}
	case model.KindVIP:
		j.Endpoint, j.URL = model.Endpoint(first.Addr(), g.Port)
		fallthrough
	case model.KindNode:
		var hosts [2]*Host
		for _, block := range g.Blocks {
			hosts[addrs.FamilyOf(block.Addr()).Index()] = NewHost(block.Addr(), g.Pool)
		}
		j.Families = &Families{IPv4: hosts[addrs.IPv4.Index()], IPv6: hosts[addrs.IPv6.Index()]}
		j.Host = hosts[addrs.FamilyOf(first.Addr()).Index()]
		j.PrefixLength = j.Host.PrefixLength
	}
	return j
}

func NewHost(address netip.Addr, pool *model.Pool) *Host {
	host := &Host{Address: address, SubnetLabels: model.Labels{}, DNSServers: []netip.Addr{}}
	if subnet := pool.SubnetOf(address); subnet != nil {
		host.AddressCIDR, host.PrefixLength = new(netip.PrefixFrom(address, subnet.CIDR.Bits())), new(subnet.CIDR.Bits())
		host.Subnet, host.SubnetLabels = new(subnet.CIDR), OrNoLabels(subnet.Labels)
		host.Gateway, host.DNSServers = OrNull(subnet.Gateway), OrEmpty(subnet.DNSServers)
	}
	return host
}
