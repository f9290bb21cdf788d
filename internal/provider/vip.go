package provider

import (
	"math"
	"net/netip"

	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

var vipShape = shape{
	kind:        model.KindVIP,
	typeName:    "ipam_vip",
	description: "A virtual address and port for a load balancer, known before any node exists. Picks skip IPv4 addresses that end in .0 or .255.",
	attributes: func() attributes {
		all := hostAttributes()
		all["port"] = fromEither.number("The endpoint's port. Default: 6443.")
		all["endpoint"] = fromProvider.text("`host:port` for the first family, with IPv6 in brackets.")
		all["url"] = fromProvider.text("`https://` and the endpoint.")
		return all
	},
	read: func(in input, r *model.Request) {
		readHost(in, r)
		r.Port = uint16(in.number("port", math.MaxUint16))
	},
	blocks: hostBlocks,
	render: func(state object, g *model.Grant) {
		renderHost(state, g)
		state["port"] = integer(g.Port)
		renderEndpoint(state, g.Blocks[0].Addr(), g.Port)
	},
	plan: func(p *planning) {
		planHost(p)
		p.inPlace("port", integer(model.DefaultPort))
		p.plan["endpoint"], p.plan["url"] = unknown(tftypes.String), unknown(tftypes.String)
		if a, err := addrs.ParseAddr(textOf(p.plan["address"])); err == nil && p.plan["port"].IsKnown() {
			renderEndpoint(p.plan, a, uint16(integerOf(p.plan["port"])))
		}
	},
}

func renderEndpoint(state object, a netip.Addr, port uint16) {
	endpoint, url := model.Endpoint(a, port)
	state["endpoint"], state["url"] = text(endpoint), text(url)
}
