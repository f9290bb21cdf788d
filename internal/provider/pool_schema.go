package provider

import (
	"context"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

const poolType = "ipam_pool"

func subnetAttributes() attributes {
	return attributes{
		"cidr":        schema.StringAttribute{Required: true, MarkdownDescription: "The network."},
		"gateway":     fromUser.text("Inside the network, or link-local. Never handed out."),
		"dns_servers": fromUser.texts("Never handed out."),
		"labels":      fromUser.labels("Passed on to claims as `subnet_labels`."),
	}
}

var subnetType = rawType(typesOf(subnetAttributes()))

// definitionAttributes are shared by the resource and the data sources.
func definitionAttributes() attributes {
	return attributes{
		"name": schema.StringAttribute{
			Required:            true,
			MarkdownDescription: "Up to 63 of `a-z`, `0-9`, `_`, `.` and `-`. Also the import id. Another name replaces the pool.",
		},
		"id":      fromProvider.text("The name."),
		"uid":     fromProvider.text("Tells this pool from a later one of the same name."),
		"ranges":  fromEither.texts("CIDRs, `first-last` ranges and single addresses, of both families. Default: the CIDRs of `subnets`."),
		"exclude": fromUser.texts("The same forms as `ranges`. Never handed out."),
		"subnets": schema.ListNestedAttribute{
			Optional: true, NestedObject: schema.NestedAttributeObject{Attributes: subnetAttributes()},
			MarkdownDescription: "The on-link networks. A CIDR of `ranges` that lies in none is its own subnet.",
		},
		"roles":           fromUser.texts("The kinds of claim served: `node`, `vip`, `vip_set`, `prefix`. Unset: any claim that names or selects the pool."),
		"namespace":       fromUser.text("Serves only claims of this namespace. Unset: global."),
		"priority":        fromEither.number("Among candidates the lowest goes first, then by name. Default: 0."),
		"address_space":   fromEither.text("A routing domain, whose pools may not overlap. Default: `default`, or the parent's. Another one replaces the pool."),
		"parent":          fromUser.text("The `id` of the `ipam_prefix` that the pool lies in. Another one replaces the pool."),
		"reuse_delay":     fromUser.text("How long a released address cools before it is picked again, such as `5m`."),
		"reclaim_expired": fromEither.flag("A claim that finds the pool full first frees the expired claims. Default: false."),
		"frozen":          fromEither.flag("Refuses new claims. Releases, and restoring lost claims, go on. Default: false."),
		"labels":          fromUser.labels("Labels for `pool_selector`, passed on to claims as `pool_labels`."),
		"description":     fromUser.text("Free text."),
	}
}

func (r *poolResource) Metadata(_ context.Context, _ resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = poolType
}

func (r *poolResource) Schema(_ context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	all := definitionAttributes()
	all["status"] = fromProvider.text("What the last refresh found: `held`, `lost` (not in the store) or `taken` (another pool has the name).")
	resp.Schema = schema.Schema{MarkdownDescription: "Ranges of addresses that claims in any state draw from.", Attributes: all}
}

func (r *poolResource) IdentitySchema(_ context.Context, _ resource.IdentitySchemaRequest, resp *resource.IdentitySchemaResponse) {
	resp.IdentitySchema = identityOf("name", "The pool's name.")
}

func readDefinition(in input) model.Definition {
	d := model.Definition{
		Name:           in.poolName("name"),
		UID:            textOf(in.values["uid"]),
		Ranges:         in.ranges("ranges"),
		Exclude:        in.ranges("exclude"),
		Subnets:        in.subnets("subnets"),
		Roles:          parsedList(in, "roles", model.ParseKind),
		Namespace:      in.text("namespace"),
		Priority:       integerOf(in.values["priority"]),
		AddressSpace:   parsed(in, "address_space", func(space string) (string, error) { return space, model.CheckText("address_space", space) }),
		Parent:         parsedOrNone(in, "parent", model.ParseID),
		ReuseDelay:     in.duration("reuse_delay"),
		ReclaimExpired: in.flag("reclaim_expired"),
		Frozen:         in.flag("frozen"),
		Labels:         in.labels("labels"),
		Description:    textOf(in.values["description"]),
	}
	in.check("description", model.CheckDescription(d.Description))
	return d
}

// poolState is the one conversion from a pool to its resource and data sources.
func poolState(pool *model.Pool) object {
	return object{
		"id":      text(pool.Name),
		"name":    text(pool.Name),
		"uid":     text(pool.UID),
		"status":  text(model.StatusHeld),
		"ranges":  texts(pool.Ranges, printed),
		"exclude": texts(pool.Exclude, printed),
		"subnets": listOf(subnetType, pool.Subnets, func(s model.Subnet) tftypes.Value {
			return object{
				"cidr": printed(s.CIDR), "gateway": printed(s.Gateway), "dns_servers": texts(s.DNSServers, printed), "labels": labels(s.Labels),
			}.value(subnetType)
		}),
		"roles":           texts(pool.Roles, text),
		"namespace":       text(pool.Namespace),
		"priority":        integer(pool.Priority),
		"address_space":   text(pool.AddressSpace),
		"parent":          printed(pool.Parent),
		"reuse_delay":     printed(pool.ReuseDelay),
		"reclaim_expired": boolean(pool.ReclaimExpired),
		"frozen":          boolean(pool.Frozen),
		"labels":          labels(pool.Labels),
		"description":     text(pool.Description),
	}
}
