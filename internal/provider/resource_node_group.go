package provider

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/provider/raw"
	"terraform-provider-ipam/internal/report"
)

// The attributes are few and flat, since Terraform copies the whole group for each reference to it.
var nodeGroupKind = claimKind{
	kind:        model.KindNodeGroup,
	typeName:    "ipam_node_group",
	description: "An address for each node of a node pool, in one resource. Adding and removing nodes moves no other.",
	schema: raw.NewSchema(claimAttributes, raw.Attributes{
		"nodes":          namesType.Attr(raw.Required, "The nodes' names, up to 1,024, in any order. It may be empty."),
		"pinned":         pinsType.Attr(raw.Optional, "The address that a node must have, by node."),
		"family":         familyAttribute("`pinned` or `within`"),
		"addresses":      raw.StringMap.Attr(raw.Computed, "Each node's address."),
		"address_cidrs":  raw.StringMap.Attr(raw.Computed, "Each node's address with its subnet's prefix length, such as `10.20.0.50/22`. Like the other subnet facts, null in no subnet."),
		"prefix_lengths": raw.MapOf(raw.Integer).Attr(raw.Computed, "The prefix length of each node's subnet."),
		"gateways":       raw.StringMap.Attr(raw.Computed, "The gateway of each node's subnet."),
		"dns_servers":    raw.StringList.Attr(raw.Computed, "The DNS servers of the pool's subnets of that family."),
	}),
	placedBy: []string{"family", "nodes", "pinned"},
	read: func(in input, r *model.Request) {
		r.Families, r.Nodes, r.Pinned = in.family(), in.names("nodes"), in.addressMap("pinned")
	},
	recall: func(state input, held *model.Held) {
		addresses := state.addressMap("addresses")
		held.Nodes = slices.SortedFunc(maps.Keys(addresses), model.CompareNatural)
		for _, node := range held.Nodes {
			held.Blocks = append(held.Blocks, addrs.Host(addresses[node]))
		}
	},
	render:   renderGroup,
	plan:     planGroup,
	unstored: []string{"pinned"},
}

// nodeFacts gives, for each map of a group, its element's type and the fact that it holds.
var nodeFacts = map[string]struct {
	of   raw.Type
	fact string
}{
	"addresses":      {raw.String, "address"},
	"address_cidrs":  {raw.String, "address_cidr"},
	"prefix_lengths": {raw.Integer, "prefix_length"},
	"gateways":       {raw.String, "gateway"},
}

func renderGroup(state raw.Object, g *model.Grant) {
	facts := make(map[string]raw.Object, len(g.Nodes))
	for i, node := range g.Nodes {
		facts[node] = factsSchema.New(factsOf(report.NewHost(g.Blocks[i].Addr(), g.Pool)))
	}
	for name, m := range nodeFacts {
		state.Set(name, raw.Map(m.of, facts, func(node raw.Object) raw.Value { return node.Get(m.fact) }))
	}
	state.SetAll(raw.Values{
		"nodes":       texts(report.OrEmpty(g.Nodes), raw.Literal),
		"family":      raw.Text(g.Family),
		"dns_servers": texts(report.OrEmpty(g.Pool.DNSServers(g.Family)), raw.Printed[netip.Addr]),
	})
}

func planGroup(p *raw.Plan) {
	p.ReplaceIfOther("family")
	p.InPlace("pinned")
	switch {
	case p.Config.IsKnown("nodes"):
		p.InPlace("nodes")
	case p.IsNew:
		return
	default:
		// A map with unknown keys has no known elements, which would rebuild every machine.
		p.Diagnostics.AddAttributeWarning(path.Root("nodes"), "Nodes are not known yet",
			"The group keeps its nodes in this run, so that their addresses stay known. If they turn out to differ, plan again.")
	}
	held, pins := raw.AsMap(p.Prior.Get("addresses")), raw.AsMap(p.Planned.Get("pinned"))
	stays := map[string]bool{}
	for _, element := range raw.AsList(p.Planned.Get("nodes")) {
		node := raw.AsString(element)
		address, isHeld := held[node]
		pin, err := addrs.ParseAddr(raw.AsString(pins[node]))
		stays[node] = isHeld && (err != nil || pin.String() == raw.AsString(address))
	}
	for name, m := range nodeFacts {
		prior, planned := raw.AsMap(p.Prior.Get(name)), make(map[string]raw.Value, len(stays))
		for node := range stays {
			if planned[node] = prior[node]; !stays[node] {
				planned[node] = m.of.Unknown()
			}
		}
		p.Planned.Set(name, raw.Map(m.of, planned, raw.Itself))
	}
}
