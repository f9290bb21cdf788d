package provider

import (
	"context"

	"terraform-provider-ipam/internal/addrs"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"

	"terraform-provider-ipam/internal/provider/raw"
)

const (
	poolType                  = "ipam_pool"
	poolIdentity raw.Identity = "name"
)

var subnetSchema = raw.NewSchema(raw.Attributes{
	"cidr":            raw.String.Attr(raw.Required, "The network."),
	"gateway":         raw.String.Attr(raw.Optional, "Inside the network or link-local; for a /32 or /128, anywhere. Never handed out."),
	"gateway_on_link": raw.Bool.Attr(raw.Optional, "Allows a gateway outside the network, which hosts reach without a route."),
	"dns_servers":     raw.StringList.Attr(raw.Optional, "Never handed out."),
	"labels":          raw.StringMap.Attr(raw.Optional, "Passed on to claims as `subnet_labels`."),
})

var quotaSchema = raw.NewSchema(raw.Attributes{
	"owners": raw.String.Attr(raw.Optional, "The owners that it counts, in which `*` stands for any text. Default: `*`."),
	"each":   raw.Number.Attr(raw.Optional, "How many addresses each of them may hold."),
	"total":  raw.Number.Attr(raw.Optional, "How many addresses they may hold together."),
})

// definitionAttributes are shared by the resource and the data sources.
var definitionAttributes = raw.Attributes{
	"name":            raw.String.Attr(raw.Required, "Up to 63 of `a-z`, `0-9`, `_`, `.` and `-`. Also the import id. Another name replaces the pool."),
	"id":              raw.String.Attr(raw.Computed, "The name."),
	"uid":             raw.String.Attr(raw.Computed, "Tells this pool from a later one of the same name."),
	"ranges":          poolRangesType.Attr(defaulted, "CIDRs, `first-last` ranges and single addresses, of both families. Default: the CIDRs of `subnets`."),
	"exclude":         rangesType.Attr(raw.Optional, "The same forms as `ranges`. Never handed out."),
	"subnets":         subnetsType.Attr(raw.Optional, "The on-link networks. A CIDR of `ranges` that lies in none is its own subnet."),
	"roles":           rolesType.Attr(raw.Optional, "The kinds of claim served: `node`, `vip`, `vip_set`, `prefix`. Unset: any claim that names or selects the pool."),
	"namespace":       textType.Attr(raw.Optional, "Serves only claims of this namespace. Unset: global."),
	"priority":        raw.Integer.Attr(defaulted, "Among candidates the lowest goes first, then by name. Default: 0."),
	"address_space":   raw.String.Attr(defaulted, "A routing domain, whose pools may not overlap. Default: `default`, or the parent's. Another one replaces the pool."),
	"parent":          claimIDType.Attr(raw.Optional, "The `id` of the `ipam_prefix` that the pool lies in. Another one replaces the pool."),
	"reuse_delay":     durationType.Attr(raw.Optional, "How long a released address cools before it is picked again, such as `5m`."),
	"reclaim_expired": raw.Bool.Attr(defaulted, "A claim that finds the pool full first frees the expired claims. Default: false."),
	"frozen":          raw.Bool.Attr(defaulted, "Refuses new claims. Releases, and restoring lost claims, go on. Default: false."),
	"labels":          labelsType.Attr(raw.Optional, "Labels for `pool_selector`, passed on to claims as `pool_labels`."),
	"keep_history":    durationType.Attr(raw.Optional, "How long the history is kept, for at most 100,000 events. Default: `400d`."),
	"quotas":          quotasType.Attr(raw.Optional, "Limits on the addresses that owners hold. Lowering one frees nothing."),
	"description":     textType.Attr(raw.Optional, "Free text."),
}

var poolSchema = raw.NewSchema(definitionAttributes, raw.Attributes{
	"status": raw.String.Attr(raw.Computed, "What the last refresh found: `held`, `lost` (not in the store) or `taken` (another pool has the name)."),
})

func (r *poolResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = poolType
}

func (r *poolResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: "Ranges of addresses that claims in any state draw from.", Attributes: raw.Describe[schema.Attribute](poolSchema)}
}

func (r *poolResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = poolIdentity.Schema("The pool's name.")
}

func readDefinition(in input) model.Definition {
	d := model.Definition{
		Name:           in.poolName("name"),
		UID:            in.String("uid"),
		Ranges:         in.ranges("ranges"),
		Exclude:        in.ranges("exclude"),
		Subnets:        in.subnets("subnets"),
		Roles:          in.roles("roles"),
		Namespace:      in.text("namespace"),
		Priority:       raw.AsInteger(in.Get("priority")),
		AddressSpace:   parsed(in, "address_space", func(space string) (string, error) { return space, model.CheckText("address_space", space) }),
		Parent:         in.claimID("parent"),
		ReuseDelay:     in.duration("reuse_delay"),
		KeepHistory:    in.duration("keep_history"),
		Quotas:         in.quotas("quotas"),
		ReclaimExpired: in.flag("reclaim_expired"),
		Frozen:         in.flag("frozen"),
		Labels:         in.labels("labels"),
		Description:    in.String("description"),
	}
	in.check("description", model.CheckDescription(d.Description))
	return d
}

func poolState(pool *model.Pool) raw.Object {
	state := poolSchema.New(definitionValues(pool))
	state.Set("status", raw.Text(model.StatusHeld))
	return state
}

// definitionValues is the one conversion from a pool to its resource and data sources.
func definitionValues(pool *model.Pool) raw.Values {
	return raw.Values{
		"id":      raw.Text(pool.Name),
		"name":    raw.Text(pool.Name),
		"uid":     raw.Text(pool.UID),
		"ranges":  texts(pool.Ranges, raw.Printed),
		"exclude": texts(pool.Exclude, raw.Printed),
		"subnets": raw.List(subnetSchema.Type(), pool.Subnets, func(s model.Subnet) raw.Value {
			return subnetSchema.New(raw.Values{
				"cidr": raw.Printed(s.CIDR), "gateway": raw.Printed(s.Gateway), "gateway_on_link": raw.TrueOrNull(s.GatewayOnLink),
				"dns_servers": texts(s.DNSServers, raw.Printed), "labels": labels(s.Labels),
			}).Value()
		}),
		"roles":         texts(pool.Roles, raw.Text),
		"namespace":     raw.Text(pool.Namespace),
		"priority":      raw.Int(pool.Priority),
		"address_space": raw.Text(pool.AddressSpace),
		"parent":        raw.Printed(pool.Parent),
		"reuse_delay":   raw.Printed(pool.ReuseDelay),
		"keep_history":  raw.Printed(pool.KeepHistory),
		"quotas": raw.List(quotaSchema.Type(), pool.Quotas, func(q model.Quota) raw.Value {
			values := raw.Values{"owners": raw.Text(q.Owners)}
			for name, limit := range map[string]*addrs.Count{"each": q.Each, "total": q.Total} {
				if limit != nil {
					values[name] = raw.BigInt(limit.Big())
				}
			}
			return quotaSchema.New(values).Value()
		}),
		"reclaim_expired": raw.Flag(pool.ReclaimExpired),
		"frozen":          raw.Flag(pool.Frozen),
		"labels":          labels(pool.Labels),
		"description":     raw.Text(pool.Description),
	}
}
