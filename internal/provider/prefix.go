package provider

import (
	"net/netip"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

var prefixShape = shape{
	kind:        model.KindPrefix,
	typeName:    "ipam_prefix",
	description: "An aligned block of a pool, to delegate to a cluster, an autoscaler or a child pool.",
	attributes: func() attributes {
		return attributes{
			"prefix_length": fromEither.number("The length of the prefix. Give this or `cidr`; another value replaces the claim."),
			"cidr":          fromEither.text("The prefix. Set it to ask for that one; another value replaces the claim."),
			"family":        familyAttribute("`cidr` or `within`, IPv6 for a length above 32"),
			"first_address": fromProvider.text("The first address of the prefix."),
			"last_address":  fromProvider.text("The last address of the prefix."),
		}
	},
	read: func(in input, r *model.Request) {
		if in.values["prefix_length"].IsNull() && in.values["cidr"].IsNull() {
			in.refuse("prefix_length", "A prefix needs a prefix_length, such as 24, or a cidr.")
		}
		r.Asked, r.Families = parsed(in, "cidr", addrs.ParsePrefix), in.family()
		if !r.Asked.IsValid() || integerOf(in.values["prefix_length"]) != int64(r.Asked.Bits()) {
			r.PrefixLength = in.number("prefix_length", addrs.IPv6.Bits())
		}
	},
	blocks: func(state input) []netip.Prefix { return []netip.Prefix{parsed(state, "cidr", addrs.ParsePrefix)} },
	render: func(state object, g *model.Grant) {
		prefix := g.Blocks[0]
		state["cidr"], state["prefix_length"] = printed(prefix), integer(prefix.Bits())
		state["family"] = text(addrs.FamilyOf(prefix.Addr()))
		state["first_address"], state["last_address"] = printed(prefix.Addr()), printed(netipx.PrefixLastIP(prefix))
	},
	plan: func(p *planning) { p.replaceIfOther("cidr", "prefix_length", "family") },
}

// familyAttribute is the one family of a set or a prefix.
func familyAttribute(impliedBy string) schema.Attribute {
	return fromEither.text("`ipv4` or `ipv6`; another value replaces the claim. Default: that of " + impliedBy + ", else IPv4 if the pool has it.")
}

func (in input) family() []addrs.Family {
	if family := parsed(in, "family", addrs.ParseFamily); family != "" {
		return []addrs.Family{family}
	}
	return nil
}
