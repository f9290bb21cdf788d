package provider

import (
	"net/netip"

	"terraform-provider-ipam/internal/model"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

var prefixKind = claimKind{
	kind:        model.KindPrefix,
	typeName:    "ipam_prefix",
	description: "An aligned block of a pool, to delegate to a cluster, an autoscaler or a child pool.",
	schema: raw.NewSchema(claimAttributes, raw.Attributes{
		"prefix_length": raw.Integer.Attr(defaulted, "The length of the prefix. Give this or `cidr`; another value replaces the claim."),
		"cidr":          cidrType.Attr(defaulted, "The prefix. Set it to ask for that one; another value replaces the claim."),
		"family":        familyAttribute("`cidr` or `within`, IPv6 for a length above 32"),
		"first_address": raw.String.Attr(raw.Computed, "The first address of the prefix."),
		"last_address":  raw.String.Attr(raw.Computed, "The last address of the prefix."),
	}),
	sizedBy:  []string{"prefix_length"},
	placedBy: []string{"family", "cidr"},
	read: func(in input, r *model.Request) {
		if in.Get("prefix_length").IsNull() && in.Get("cidr").IsNull() {
			in.refuse("prefix_length", "A prefix needs a prefix_length, such as 24, or a cidr.")
		}
		r.Asked, r.Families = parsed(in, "cidr", addrs.ParsePrefix), in.family()
		if !r.Asked.IsValid() || raw.AsInteger(in.Get("prefix_length")) != int64(r.Asked.Bits()) {
			r.PrefixLength = in.number("prefix_length", addrs.IPv6.Bits())
		}
	},
	recall: func(state input, held *model.Held) {
		held.Blocks = []netip.Prefix{parsed(state, "cidr", addrs.ParsePrefix)}
	},
	render: func(state raw.Object, g *model.Grant) {
		prefix := g.Blocks[0]
		state.SetAll(raw.Values{"cidr": raw.Printed(prefix), "prefix_length": raw.Int(prefix.Bits())})
		state.Set("family", raw.Text(addrs.FamilyOf(prefix.Addr())))
		state.SetAll(raw.Values{"first_address": raw.Printed(prefix.Addr()), "last_address": raw.Printed(netipx.PrefixLastIP(prefix))})
	},
	plan: func(p *raw.Plan) { p.ReplaceIfOther("cidr", "prefix_length", "family") },
}

// familyAttribute is the one family of a set or a prefix.
func familyAttribute(impliedBy string) raw.Attribute {
	return familyType.Attr(defaulted, "`ipv4` or `ipv6`; another value replaces the claim. Default: that of "+impliedBy+", else IPv4 if the pool has it.")
}

func (in input) family() []addrs.Family {
	if family := parsed(in, "family", addrs.ParseFamily); family != "" {
		return []addrs.Family{family}
	}
	return nil
}
