package provider

import (
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

var vipSetKind = claimKind{
	kind:        model.KindVIPSet,
	typeName:    "ipam_vip_set",
	description: "Addresses for a cluster's Service load balancers. The set grows and shrinks at its end, and renumbers nothing.",
	schema: raw.NewSchema(claimAttributes, raw.Attributes{
		"size":       raw.Integer.Attr(defaulted, "How many addresses, up to 1,024. Default: 3 at create, and unchanged when unset later."),
		"family":     familyAttribute("`within`"),
		"contiguous": raw.Bool.Attr(defaulted, "Takes addresses in a row. Such a set cannot grow when the next address is held. Default: false."),
		"addresses":  raw.StringList.Attr(raw.Computed, "The addresses, in the order claimed."),
		"host_cidrs": raw.StringList.Attr(raw.Computed, "Each address as `a/32` or `a/128`."),
		"ranges":     raw.StringList.Attr(raw.Computed, "Each address as `a-a`."),
	}),
	sizedBy:  []string{"size", "contiguous"},
	placedBy: []string{"family"},
	read: func(in input, r *model.Request) {
		r.Size, r.Contiguous, r.Families = in.number("size", model.MaxEntries), in.flag("contiguous"), in.family()
	},
	recall: func(state input, held *model.Held) { held.Blocks = parsedList(state, "host_cidrs", netip.ParsePrefix) },
	render: func(state raw.Object, g *model.Grant) {
		state.SetAll(raw.Values{"size": raw.Int(len(g.Blocks)), "contiguous": raw.Flag(g.Contiguous)})
		state.Set("family", raw.Text(addrs.FamilyOf(g.Blocks[0].Addr())))
		state.Set("addresses", texts(g.Addresses(), raw.Text))
		state.Set("host_cidrs", texts(g.Blocks, raw.Printed))
		state.Set("ranges", texts(g.Addresses(), func(a string) raw.Value { return raw.Text(a + "-" + a) }))
	},
	plan: planSet,
}

func planSet(p *raw.Plan) {
	p.ReplaceIfOther("family")
	p.InPlaceOr("contiguous", raw.Flag(false))
	switch {
	case p.IsNew:
		p.InPlaceOr("size", raw.Int(model.DefaultSetSize))
	case p.Config.Get("size").IsKnown():
		p.InPlaceOr("size", p.Prior.Get("size"))
	default:
		// A list of unknown length has no known elements, which would rebuild what uses them.
		p.Diagnostics.AddAttributeWarning(path.Root("size"), "Size is not known yet",
			"The set keeps its size in this run, so that its addresses stay known. If the size turns out to differ, plan again.")
	}
	size := int(raw.AsInteger(p.Planned.Get("size")))
	if size < 1 || size > model.MaxEntries {
		return
	}
	for _, name := range []string{"addresses", "host_cidrs", "ranges"} {
		held := raw.AsList(p.Prior.Get(name))
		kept := held[:min(size, len(held))]
		added := slices.Repeat([]raw.Value{raw.String.Unknown()}, size-len(kept))
		p.Planned.Set(name, texts(slices.Concat(kept, added), raw.Itself))
	}
}
