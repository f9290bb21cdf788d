package provider

import (
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

var setShape = shape{
	kind:        model.KindVIPSet,
	typeName:    "ipam_vip_set",
	description: "Addresses for a cluster's Service load balancers. The set grows and shrinks at its end, and renumbers nothing.",
	attributes: func() attributes {
		return attributes{
			"size":       fromEither.number("How many addresses, up to 1,024. Default: 3 at create, and unchanged when unset later."),
			"family":     familyAttribute("`within`"),
			"contiguous": fromEither.flag("Takes addresses in a row. Such a set cannot grow when the next address is held. Default: false."),
			"addresses":  fromProvider.texts("The addresses, in the order claimed."),
			"host_cidrs": fromProvider.texts("Each address as `a/32` or `a/128`."),
			"ranges":     fromProvider.texts("Each address as `a-a`."),
		}
	},
	read: func(in input, r *model.Request) {
		r.Size, r.Contiguous, r.Families = in.number("size", model.MaxEntries), in.flag("contiguous"), in.family()
	},
	blocks: func(state input) []netip.Prefix { return parsedList(state, "host_cidrs", netip.ParsePrefix) },
	render: func(state object, g *model.Grant) {
		state["size"], state["contiguous"] = integer(len(g.Blocks)), boolean(g.Contiguous)
		state["family"] = text(addrs.FamilyOf(g.Blocks[0].Addr()))
		state["addresses"] = texts(g.Addresses(), text)
		state["host_cidrs"] = texts(g.Blocks, printed)
		state["ranges"] = texts(g.Addresses(), func(a string) tftypes.Value { return text(a + "-" + a) })
	},
	plan: planSet,
}

func planSet(p *planning) {
	p.replaceIfOther("family")
	p.inPlace("contiguous", boolean(false))
	switch {
	case p.isNew():
		p.inPlace("size", integer(model.DefaultSetSize))
	case p.config.values["size"].IsKnown():
		p.inPlace("size", p.prior["size"])
	default:
		// A list of unknown length has no known elements, which would rebuild what uses them.
		p.resp.Diagnostics.AddAttributeWarning(path.Root("size"), "Size is not known yet",
			"The set keeps its size in this run, so that its addresses stay known. If the size turns out to differ, plan again.")
	}
	size := int(integerOf(p.plan["size"]))
	if size < 1 || size > model.MaxEntries {
		return
	}
	for _, name := range []string{"addresses", "host_cidrs", "ranges"} {
		held := elementsOf(p.prior[name])
		kept := held[:min(size, len(held))]
		added := slices.Repeat([]tftypes.Value{unknown(tftypes.String)}, size-len(kept))
		p.plan[name] = tftypes.NewValue(textListType, slices.Concat(kept, added))
	}
}
