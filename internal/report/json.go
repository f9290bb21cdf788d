// Package report holds what the faces show: JSON shapes, subnet facts, pool maps and metrics.
// It computes views, and leaves it to each face to draw them.
package report

import (
	"cmp"
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Claim has the fields of the claims data source. In every shape here each field is always
// there: a list or map may be empty, and anything else that is unset is null.
type Claim struct {
	ID            model.ID     `json:"id"`
	Kind          *model.Kind  `json:"kind"`
	Pool          string       `json:"pool"`
	Owner         *string      `json:"owner"`
	Name          *string      `json:"name"`
	Labels        model.Labels `json:"labels"`
	Addresses     []string     `json:"addresses"`
	Status        model.Status `json:"status"`
	ExpiresAt     *time.Time   `json:"expires_at"`
	CreatedAt     *time.Time   `json:"created_at"`
	TouchedAt     *time.Time   `json:"touched_at"`
	MadeBy        *model.Maker `json:"made_by"`
	Group         *string      `json:"group"`
	RetainedUntil *time.Time   `json:"retained_until"`
}

func NewClaim(c *model.Claim, now time.Time) Claim {
	return Claim{
		ID: c.ID, Kind: OrNull(c.Kind), Pool: c.ID.Pool(), Owner: OrNull(c.Owner), Name: OrNull(c.Name), Labels: OrNoLabels(c.Labels),
		Addresses: c.Addresses(), Status: c.Status(now),
		ExpiresAt: OrNull(c.ExpiresAt), CreatedAt: OrNull(c.CreatedAt), TouchedAt: OrNull(c.TouchedAt), MadeBy: OrNull(c.MadeBy),
		Group: OrNull(c.Group), RetainedUntil: OrNull(c.RetainedUntil),
	}
}

// Event is one entry of the history.
type Event struct {
	At     *time.Time       `json:"at"`
	Action *model.EventType `json:"action"`
	Pool   string           `json:"pool"`
	Claim  *model.ID        `json:"claim"`
	Kind   *model.Kind      `json:"kind"`
	Group  *string          `json:"group"`
	Holding
	// Before is set for a change.
	Before *Holding     `json:"before"`
	Via    *model.Maker `json:"via"`
	Actor  *string      `json:"actor"`
}

// Holding is who holds what.
type Holding struct {
	Owner     *string  `json:"owner"`
	Name      *string  `json:"name"`
	Addresses []string `json:"addresses"`
}

func NewEvent(e *model.Event) Event {
	holding := func(h model.Holding) Holding {
		return Holding{OrNull(h.Owner), OrNull(h.Name), (&model.Claim{Spec: model.Spec{Kind: e.Kind}, Blocks: h.Blocks}).Addresses()}
	}
	event := Event{
		At: OrNull(e.At), Action: OrNull(e.Action), Pool: e.Pool, Claim: OrNull(e.Claim), Kind: OrNull(e.Kind), Group: OrNull(e.Group),
		Holding: holding(e.Holding), Via: OrNull(e.Via), Actor: OrNull(e.Actor),
	}
	if e.Before != nil {
		event.Before = new(holding(*e.Before))
	}
	return event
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
	KeepHistory    model.Duration  `json:"keep_history"`
	Quotas         []Quota         `json:"quotas"`
	Recovering     bool            `json:"recovering"`
	Usage
	IPv4 *Usage `json:"ipv4"`
	IPv6 *Usage `json:"ipv6"`
}

type Subnet struct {
	CIDR          netip.Prefix `json:"cidr"`
	Gateway       *netip.Addr  `json:"gateway"`
	GatewayOnLink bool         `json:"gateway_on_link"`
	DNSServers    []netip.Addr `json:"dns_servers"`
	Labels        model.Labels `json:"labels"`
}

// Quota has what its owners hold together.
type Quota struct {
	Owners model.Pattern `json:"owners"`
	Each   *addrs.Count  `json:"each"`
	Total  *addrs.Count  `json:"total"`
	Used   addrs.Count   `json:"used"`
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
		subnets[i] = Subnet{CIDR: s.CIDR, Gateway: OrNull(s.Gateway), GatewayOnLink: s.GatewayOnLink, DNSServers: OrEmpty(s.DNSServers), Labels: OrNoLabels(s.Labels)}
	}
	quotas := make([]Quota, len(r.QuotaUses))
	for i, q := range r.QuotaUses {
		quotas[i] = Quota{q.Owners, q.Each, q.Total, q.Used}
	}
	return Pool{
		KeepHistory: cmp.Or(r.KeepHistory, model.DefaultKeepHistory), Quotas: quotas, Recovering: r.Recovery != nil,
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
