package provider

import (
	"math"
	"net/netip"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

var vipKind = claimKind{
	kind:        model.KindVIP,
	typeName:    "ipam_vip",
	description: "A virtual address and port for a load balancer, known before any node exists. Picks skip IPv4 addresses that end in .0 or .255.",
	schema: raw.NewSchema(claimAttributes, factAttributes, familyAttributes, raw.Attributes{
		"port":     raw.Integer.Attr(defaulted, "The endpoint's port. Default: 6443."),
		"endpoint": raw.String.Attr(raw.Computed, "`host:port` for the first family, with IPv6 in brackets."),
		"url":      raw.String.Attr(raw.Computed, "`https://` and the endpoint."),
	}),
	placedBy: nodeKind.placedBy,
	read: func(in input, r *model.Request) {
		readHost(in, r)
		r.Port = uint16(in.number("port", math.MaxUint16))
	},
	recall: recallHost,
	render: func(state raw.Object, g *model.Grant) {
		renderHost(state, g)
		state.Set("port", raw.Int(g.Port))
		renderEndpoint(state, g.Blocks[0].Addr(), g.Port)
	},
	plan: func(p *raw.Plan) {
		planHost(p)
		p.InPlaceOr("port", raw.Int(model.DefaultPort))
		p.Planned.SetAll(raw.Values{"endpoint": raw.String.Unknown(), "url": raw.String.Unknown()})
		if a, err := addrs.ParseAddr(p.Planned.String("address")); err == nil && p.Planned.Get("port").IsKnown() {
			renderEndpoint(p.Planned, a, uint16(raw.AsInteger(p.Planned.Get("port"))))
		}
	},
}

func renderEndpoint(state raw.Object, a netip.Addr, port uint16) {
	endpoint, url := model.Endpoint(a, port)
	state.SetAll(raw.Values{"endpoint": raw.Text(endpoint), "url": raw.Text(url)})
}
