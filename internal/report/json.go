// Package report holds what the faces show: JSON shapes, subnet facts, pool maps and metrics.
// It computes views, and leaves it to each face to draw them.
package report

import (
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Claim has the fields of the claims data source. In every shape here each field is always
// there: a list or map may be empty, and anything else that is unset is null.
type Claim struct {
	ID        model.ID     `json:"id"`
	Kind      *model.Kind  `json:"kind"`
	Pool      string       `json:"pool"`
	Owner     *string      `json:"owner"`
	Name      *string      `json:"name"`
	Labels    model.Labels `json:"labels"`
	Addresses []string     `json:"addresses"`
	Status    model.Status `json:"status"`
	ExpiresAt *time.Time   `json:"expires_at"`
	CreatedAt *time.Time   `json:"created_at"`
	TouchedAt *time.Time   `json:"touched_at"`
	MadeBy    *model.Maker `json:"made_by"`
}

func NewClaim(c *model.Claim, now time.Time) Claim {
	return Claim{
		ID: c.ID, Kind: OrNull(c.Kind), Pool: c.ID.Pool(), Owner: OrNull(c.Owner), Name: OrNull(c.Name), Labels: OrNoLabels(c.Labels),
		Addresses: c.Addresses(), Status: c.Status(now),
		ExpiresAt: OrNull(c.ExpiresAt), CreatedAt: OrNull(c.CreatedAt), TouchedAt: OrNull(c.TouchedAt), MadeBy: OrNull(c.MadeBy),
	}
}

type Pool struct {
	Name           string          `json:"name"`
	Ranges         []string        `json:"ranges"`
	Exclude        []string        `json:"exclude"`
	Subnets        []Subnet        `json:"subnets"`
	Roles          []model.Kind    `json:"roles"`
	Namespace      *string         `json:"namespace"`
	Priority       int64           `json:"priority"`
	AddressSpace   string          `json:"address_space"`
	Parent         *model.ID       `json:"parent"`
	ReuseDelay     *model.Duration `json:"reuse_delay"`
	ReclaimExpired bool            `json:"reclaim_expired"`
	Frozen         bool            `json:"frozen"`
	Labels         model.Labels    `json:"labels"`
	Description    *string         `json:"description"`
	Claims         int             `json:"claims"`
	Usage
	IPv4 *Usage `json:"ipv4"`
	IPv6 *Usage `json:"ipv6"`
}

type Subnet struct {
	CIDR       netip.Prefix `json:"cidr"`
	Gateway    *netip.Addr  `json:"gateway"`
	DNSServers []netip.Addr `json:"dns_servers"`
	Labels     model.Labels `json:"labels"`
}

type Usage struct {
	Total   addrs.Count `json:"total"`
	Used    addrs.Count `json:"used"`
	Cooling addrs.Count `json:"cooling"`
	Free    addrs.Count `json:"free"`
}

func NewPool(r *model.Report) Pool {
	subnets := make([]Subnet, len(r.Subnets))
	for i, s := range r.Subnets {
		subnets[i] = Subnet{CIDR: s.CIDR, Gateway: OrNull(s.Gateway), DNSServers: OrEmpty(s.DNSServers), Labels: OrNoLabels(s.Labels)}
	}
	return Pool{
		Name: r.Name, Ranges: OrEmpty(r.Ranges.Strings()), Exclude: OrEmpty(r.Exclude.Strings()), Subnets: subnets, Roles: OrEmpty(r.Roles),
		Namespace: OrNull(r.Namespace), Priority: r.Priority, AddressSpace: r.AddressSpace, Parent: OrNull(r.Parent),
		ReuseDelay: OrNull(r.ReuseDelay), ReclaimExpired: r.ReclaimExpired, Frozen: r.Frozen, Labels: OrNoLabels(r.Labels),
		Description: OrNull(r.Description), Claims: r.Claims, Usage: Usage(r.Usage),
		IPv4: OrNull(Usage(r.ByFamily[addrs.IPv4.Index()])), IPv6: OrNull(Usage(r.ByFamily[addrs.IPv6.Index()])),
	}
}

func OrNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func OrEmpty[T any](items []T) []T { return append([]T{}, items...) }

func OrNoLabels(l model.Labels) model.Labels {
	if l == nil {
		return model.Labels{}
	}
	return l
}
