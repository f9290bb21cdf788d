package cli

import (
	"encoding/json"
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// The objects below carry the fields of the data sources. Every field is always there: a list
// or map may be empty, and anything else that is unset is null.

type claimJSON struct {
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

func newClaimJSON(c *model.Claim, now time.Time) claimJSON {
	return claimJSON{
		ID: c.ID, Kind: orNull(c.Kind), Pool: c.ID.Pool(), Owner: orNull(c.Owner), Name: orNull(c.Name), Labels: orNoLabels(c.Labels),
		Addresses: c.Addresses(), Status: c.Status(now),
		ExpiresAt: orNull(c.ExpiresAt), CreatedAt: orNull(c.CreatedAt), TouchedAt: orNull(c.TouchedAt), MadeBy: orNull(c.MadeBy),
	}
}

type poolJSON struct {
	Name           string          `json:"name"`
	Ranges         []string        `json:"ranges"`
	Exclude        []string        `json:"exclude"`
	Subnets        []subnetJSON    `json:"subnets"`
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
	usageJSON
	IPv4 *usageJSON `json:"ipv4"`
	IPv6 *usageJSON `json:"ipv6"`
}

type subnetJSON struct {
	CIDR       netip.Prefix `json:"cidr"`
	Gateway    *netip.Addr  `json:"gateway"`
	DNSServers []netip.Addr `json:"dns_servers"`
	Labels     model.Labels `json:"labels"`
}

type usageJSON struct {
	Total   addrs.Count `json:"total"`
	Used    addrs.Count `json:"used"`
	Cooling addrs.Count `json:"cooling"`
	Free    addrs.Count `json:"free"`
}

func newPoolJSON(r *model.Report) poolJSON {
	subnets := make([]subnetJSON, len(r.Subnets))
	for i, s := range r.Subnets {
		subnets[i] = subnetJSON{CIDR: s.CIDR, Gateway: orNull(s.Gateway), DNSServers: orEmpty(s.DNSServers), Labels: orNoLabels(s.Labels)}
	}
	return poolJSON{
		Name: r.Name, Ranges: orEmpty(r.Ranges.Strings()), Exclude: orEmpty(r.Exclude.Strings()), Subnets: subnets, Roles: orEmpty(r.Roles),
		Namespace: orNull(r.Namespace), Priority: r.Priority, AddressSpace: r.AddressSpace, Parent: orNull(r.Parent),
		ReuseDelay: orNull(r.ReuseDelay), ReclaimExpired: r.ReclaimExpired, Frozen: r.Frozen, Labels: orNoLabels(r.Labels),
		Description: orNull(r.Description), Claims: r.Claims, usageJSON: usageJSON(r.Usage),
		IPv4: orNull(usageJSON(r.ByFamily[addrs.IPv4.Index()])), IPv6: orNull(usageJSON(r.ByFamily[addrs.IPv6.Index()])),
	}
}

func (a *app) printJSON(object any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(object)
}

// printJSONArray writes one item a line, so that a long listing is never held as text.
func printJSONArray[T, J any](a *app, items []T, convert func(*T) J) error {
	if len(items) == 0 {
		return a.printJSON([]J{})
	}
	separator := "[\n  "
	for i := range items {
		line, err := json.Marshal(convert(&items[i]))
		if err != nil {
			return err
		}
		_, _ = a.out.WriteString(separator) // the writer keeps its error for the last write
		_, _ = a.out.Write(line)
		separator = ",\n  "
	}
	_, err := a.out.WriteString("\n]\n")
	return err
}

func orNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

func orNoLabels(l model.Labels) model.Labels {
	if l == nil {
		return model.Labels{}
	}
	return l
}
