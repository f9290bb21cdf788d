package cli

import (
	"fmt"
	"net/netip"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// grantJSON is a claim with the attributes of its kind's resource.
type grantJSON struct {
	claimJSON
	PoolLabels model.Labels `json:"pool_labels"`
	*hostJSON
	*familiesJSON
	Endpoint     string     `json:"endpoint,omitzero"`
	URL          string     `json:"url,omitzero"`
	HostCIDRs    []string   `json:"host_cidrs,omitzero"`
	Ranges       []string   `json:"ranges,omitzero"`
	CIDR         string     `json:"cidr,omitzero"`
	PrefixLength *int       `json:"prefix_length"`
	FirstAddress netip.Addr `json:"first_address,omitzero"`
	LastAddress  netip.Addr `json:"last_address,omitzero"`
}

type familiesJSON struct {
	IPv4 *hostJSON `json:"ipv4"`
	IPv6 *hostJSON `json:"ipv6"`
}

// hostJSON is what a machine needs to know about one address. Outside any subnet, that is only the address.
type hostJSON struct {
	Address      netip.Addr    `json:"address"`
	AddressCIDR  *netip.Prefix `json:"address_cidr"`
	PrefixLength *int          `json:"prefix_length"`
	Subnet       *netip.Prefix `json:"subnet"`
	SubnetLabels model.Labels  `json:"subnet_labels"`
	Gateway      *netip.Addr   `json:"gateway"`
	DNSServers   []netip.Addr  `json:"dns_servers"`
}

func newGrantJSON(g *model.Grant, now time.Time) grantJSON {
	j := grantJSON{claimJSON: newClaimJSON(&g.Claim, now), PoolLabels: orNoLabels(g.Pool.Labels)}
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
		var hosts [2]*hostJSON
		for _, block := range g.Blocks {
			hosts[addrs.FamilyOf(block.Addr()).Index()] = newHostJSON(block.Addr(), g.Pool)
		}
		j.familiesJSON = &familiesJSON{IPv4: hosts[addrs.IPv4.Index()], IPv6: hosts[addrs.IPv6.Index()]}
		j.hostJSON = hosts[addrs.FamilyOf(first.Addr()).Index()]
		j.PrefixLength = j.hostJSON.PrefixLength
	}
	return j
}

func newHostJSON(address netip.Addr, pool *model.Pool) *hostJSON {
	host := &hostJSON{Address: address, SubnetLabels: model.Labels{}, DNSServers: []netip.Addr{}}
	if subnet := pool.SubnetOf(address); subnet != nil {
		host.AddressCIDR, host.PrefixLength = new(netip.PrefixFrom(address, subnet.CIDR.Bits())), new(subnet.CIDR.Bits())
		host.Subnet, host.SubnetLabels = new(subnet.CIDR), orNoLabels(subnet.Labels)
		host.Gateway, host.DNSServers = orNull(subnet.Gateway), orEmpty(subnet.DNSServers)
	}
	return host
}

// printEnv sets every variable of the claim's kind, empty ones too, so that none is left over
// from an earlier claim. Users' text is only ever a quoted value, never a variable's name.
func (a *app) printEnv(j grantJSON) {
	set := func(name, text string) { fmt.Fprintf(a.out, "IPAM_%s=%s\n", name, shellWord(text)) }
	setHost := func(prefix string, host *hostJSON) {
		if host == nil {
			host = &hostJSON{}
		}
		set(prefix+"ADDRESS", textOf(orNull(host.Address)))
		set(prefix+"ADDRESS_CIDR", textOf(host.AddressCIDR))
		set(prefix+"PREFIX_LENGTH", textOf(host.PrefixLength))
		set(prefix+"SUBNET", textOf(host.Subnet))
		set(prefix+"SUBNET_LABELS", labelsAsJSON(host.SubnetLabels))
		set(prefix+"GATEWAY", textOf(host.Gateway))
		set(prefix+"DNS_SERVERS", strings.Trim(fmt.Sprint(host.DNSServers), "[]"))
	}
	set("ID", j.ID.String())
	set("KIND", textOf(j.Kind))
	set("POOL", j.Pool)
	set("OWNER", textOf(j.Owner))
	set("NAME", textOf(j.Name))
	set("LABELS", labelsAsJSON(j.Labels))
	set("POOL_LABELS", labelsAsJSON(j.PoolLabels))
	if j.ExpiresAt == nil {
		set("EXPIRES_AT", "")
	} else {
		set("EXPIRES_AT", timestamp(*j.ExpiresAt))
	}
	set("ADDRESSES", strings.Join(j.Addresses, " "))
	switch *j.Kind {
	case model.KindPrefix:
		set("CIDR", j.CIDR)
		set("PREFIX_LENGTH", textOf(j.PrefixLength))
		set("FIRST_ADDRESS", j.FirstAddress.String())
		set("LAST_ADDRESS", j.LastAddress.String())
	case model.KindVIPSet:
		set("HOST_CIDRS", strings.Join(j.HostCIDRs, " "))
		set("RANGES", strings.Join(j.Ranges, " "))
	case model.KindVIP:
		set("ENDPOINT", j.Endpoint)
		set("URL", j.URL)
		fallthrough
	case model.KindNode:
		setHost("", j.hostJSON)
		setHost("IPV4_", j.IPv4)
		setHost("IPV6_", j.IPv6)
	}
}

func textOf[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

// shellWord writes text so that a POSIX shell reads it as one word, and runs none of it.
func shellWord(text string) string {
	const harmless = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/"
	if text != "" && strings.Trim(text, harmless) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
