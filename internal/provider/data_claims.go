package provider

import (
	"context"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

var listedClaimSchema = types.ObjectType{AttrTypes: map[string]attr.Type{
	"id": types.StringType, "kind": types.StringType, "pool": types.StringType, "owner": types.StringType, "name": types.StringType,
	"labels": labelsSchema, "addresses": textListSchema, "status": types.StringType, "expires_at": types.StringType,
}}

var claimFilters = map[string]filter{
	"owner":  {description: "Only this owner's claims. The provider's `owner` is not a default here."},
	"pool":   {description: "Only the claims in this pool."},
	"name":   {description: "Only the claims of this name."},
	"labels": {description: "Only the claims that have these labels.", isLabels: true},
}

func readClaimFilter(in input) model.Filter {
	return model.Filter{
		Owner: in.filterText("owner"), Pool: in.poolName("pool"), Name: in.filterText("name"),
		Kind: parsed(in, "kind", model.ParseKind), Labels: in.labels("labels"),
	}
}

var claimsQuery = query{
	typeName:    "ipam_claims",
	description: "The claims that match, made by any state or by the command.",
	attributes: func() map[string]schema.Attribute {
		return withFilters(claimFilters, map[string]schema.Attribute{
			"kind":      schema.StringAttribute{Optional: true, MarkdownDescription: "Only `node`, `vip`, `vip_set` or `prefix` claims."},
			"claims":    result(types.ListType{ElemType: listedClaimSchema}, "The claims, by name and then address."),
			"addresses": result(textListSchema, "All their addresses, in the same order. A prefix is a CIDR."),
		})
	},
	prepare: func(in input) func(context.Context, Core) (object, error) {
		f := readClaimFilter(in)
		return func(ctx context.Context, core Core) (object, error) {
			claims, err := core.List(ctx, f)
			of, now, addresses := rawType(listedClaimSchema), core.Now(), []string{}
			listed := listOf(of, orEmpty(claims), func(c model.Claim) tftypes.Value {
				addresses = append(addresses, c.Addresses()...)
				return object{
					"id": printed(c.ID), "kind": text(c.Kind), "pool": text(c.ID.Pool()), "owner": text(c.Owner), "name": text(c.Name),
					"labels": labelsOrEmpty(c.Labels), "addresses": texts(c.Addresses(), text),
					"status": text(c.Status(now)), "expires_at": timestamp(c.ExpiresAt),
				}.value(of)
			})
			return object{"claims": listed, "addresses": texts(addresses, text)}, err
		}
	},
}
