package provider

import (
	"maps"
	"net/netip"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

var nodeShape = shape{
	kind:        model.KindNode,
	typeName:    "ipam_node_ip",
	description: "An address for one machine, in one family or both, with the facts of its subnet.",
	attributes:  hostAttributes,
	read:        readHost,
	blocks:      hostBlocks,
	render:      renderHost,
	plan:        planHost,
}

// factAttributes describe one address. They stand at the top for the first family, and in
// an object for each.
func factAttributes() attributes {
	return attributes{
		"address":       fromEither.text("The address of the first family. Set it to ask for that one; another value replaces the claim."),
		"address_cidr":  fromProvider.text("The address with its subnet's prefix length, such as `10.20.0.50/22`. Like the other subnet facts, null in no subnet."),
		"prefix_length": fromProvider.number("The subnet's prefix length."),
		"subnet":        fromProvider.text("The subnet's CIDR."),
		"subnet_labels": fromProvider.labels("The subnet's labels."),
		"gateway":       fromProvider.text("The subnet's gateway."),
		"dns_servers":   fromProvider.texts("The subnet's DNS servers."),
	}
}

var factsType = rawType(typesOf(factAttributes()))

func hostAttributes() attributes {
	all := factAttributes()
	facts := typesOf(all).AttrTypes
	for _, family := range addrs.Families {
		all[string(family)] = schema.ObjectAttribute{
			Computed: true, AttributeTypes: facts,
			MarkdownDescription: "The " + family.Title() + " address and its subnet facts, or null if the claim has none.",
		}
	}
	all["families"] = fromEither.texts("`ipv4`, `ipv6` or both, in order. The second is added or dropped in place; another first one replaces the claim. " +
		"Default: that of `address` or `within`, else IPv4 if the pool has it. Unchanged when unset later.")
	return all
}

func readHost(in input, r *model.Request) {
	r.Families = parsedList(in, "families", addrs.ParseFamily)
	if isSet(in.values["families"]) && in.isKnown("families") && (len(r.Families) == 0 || len(r.Families) != len(elementsOf(in.values["families"]))) && !in.diags.HasError() {
		in.refuse("families", `List "ipv4", "ipv6" or both, or leave families out.`)
	}
	if a := parsed(in, "address", addrs.ParseAddr); a.IsValid() {
		r.Asked = addrs.Host(a)
	}
}

func hostBlocks(state input) (blocks []netip.Prefix) {
	for _, family := range parsedList(state, "families", addrs.ParseFamily) {
		blocks = append(blocks, addrs.Host(parsed(inputOf(state.values[string(family)], state.diags), "address", addrs.ParseAddr)))
	}
	return blocks
}

func renderHost(state object, g *model.Grant) {
	state["ipv4"], state["ipv6"] = null(factsType), null(factsType)
	state["families"] = texts(g.Blocks, func(block netip.Prefix) tftypes.Value { return text(addrs.FamilyOf(block.Addr())) })
	for _, block := range slices.Backward(g.Blocks) {
		facts := factsOf(block.Addr(), g.Pool.SubnetOf(block.Addr())).value(factsType)
		state[string(addrs.FamilyOf(block.Addr()))] = facts
		maps.Copy(state, objectOf(facts))
	}
}

func factsOf(a netip.Addr, subnet *model.Subnet) object {
	if subnet == nil {
		return object{"address": printed(a)}
	}
	return object{
		"address":       printed(a),
		"address_cidr":  printed(netip.PrefixFrom(a, subnet.CIDR.Bits())),
		"prefix_length": integer(subnet.CIDR.Bits()),
		"subnet":        printed(subnet.CIDR),
		"subnet_labels": labelsOrEmpty(subnet.Labels),
		"gateway":       printed(subnet.Gateway),
		"dns_servers":   texts(orEmpty(subnet.DNSServers), printed),
	}
}

func planHost(p *planning) {
	p.replaceIfOther("address")
	wanted, held := p.config.values["families"], elementsOf(p.prior["families"])
	if p.isNew() || wanted.IsNull() || len(held) == 0 {
		return
	}
	elements := elementsOf(wanted)
	if len(elements) > 0 && isSet(elements[0]) && !sameMeaning("family", held[0], elements[0]) {
		p.replace("families", wanted)
		return
	}
	second := string(addrs.IPv4)
	if sameMeaning("family", held[0], text(addrs.IPv4)) {
		second = string(addrs.IPv6)
	}
	switch {
	case len(elements) == 1 && len(held) == 2:
		p.plan["families"], p.plan[second] = wanted, null(factsType)
	case len(elements) != 1 && len(held) == 1:
		// Also when the list is unknown: it may add a family, and what is held stays known.
		p.plan["families"], p.plan[second] = wanted, unknown(factsType)
	}
}
