package provider

import (
	"context"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/provider/raw"
)

var listedClaimSchema = raw.NewSchema(raw.Attributes{
	"id": {Type: raw.String}, "kind": {Type: raw.String}, "pool": {Type: raw.String}, "owner": {Type: raw.String}, "name": {Type: raw.String},
	"group": {Type: raw.String}, "labels": {Type: raw.StringMap}, "addresses": {Type: raw.StringList}, "status": {Type: raw.String}, "expires_at": {Type: raw.String},
})

// claimFilters are shared by the data source and the list resources.
var claimFilters = raw.Attributes{
	"owner":  raw.String.Attr(raw.Optional, "Only this owner's claims. The provider's `owner` is not a default here."),
	"pool":   raw.String.Attr(raw.Optional, "Only the claims in this pool."),
	"name":   raw.String.Attr(raw.Optional, "Only the claims of this name."),
	"labels": raw.StringMap.Attr(raw.Optional, "Only the claims that have these labels."),
}

func readClaimFilter(in input) model.Filter {
	return model.Filter{Owner: in.filterText("owner"), Pool: in.poolName("pool"), Name: in.filterText("name"), Labels: in.labels("labels")}
}

var claimsQuery = query{
	typeName:    "ipam_claims",
	description: "The claims that match, made by any state or by the command.",
	schema: raw.NewSchema(claimFilters, raw.Attributes{
		"kind":      raw.String.Attr(raw.Optional, "Only `node`, `vip`, `vip_set` or `prefix` claims."),
		"claims":    raw.ListOf(listedClaimSchema.Type()).Attr(raw.Computed, "The claims, by name and then address. Each node of a group is a `node` claim, with the group's `id` and its name as `group`."),
		"addresses": raw.StringList.Attr(raw.Computed, "All their addresses, in the same order. A prefix is a CIDR."),
	}),
	prepare: func(in input) lookup {
		f := readClaimFilter(in)
		f.Kind = parsed(in, "kind", model.ParseKind)
		return func(ctx context.Context, core Core) (raw.Values, error) {
			claims, err := core.List(ctx, f)
			now, addresses := core.Now(), []string{}
			listed := raw.List(listedClaimSchema.Type(), report.OrEmpty(claims), func(c model.Claim) raw.Value {
				addresses = append(addresses, c.Addresses()...)
				return listedClaimSchema.New(raw.Values{
					"id": raw.Printed(c.ID), "kind": raw.Text(c.Kind), "pool": raw.Text(c.ID.Pool()), "owner": raw.Text(c.Owner), "name": raw.Text(c.Name),
					"labels": labels(report.OrNoLabels(c.Labels)), "addresses": texts(c.Addresses(), raw.Text),
					"group": raw.Text(c.Group), "status": raw.Text(c.Status(now)), "expires_at": raw.Timestamp(c.ExpiresAt),
				}).Value()
			})
			return raw.Values{"claims": listed, "addresses": texts(addresses, raw.Text)}, err
		}
	},
}
