package provider

import (
	"net/netip"
	"slices"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

var nodeKind = claimKind{
	kind:        model.KindNode,
	typeName:    "ipam_node_ip",
	description: "An address for one machine, in one family or both, with the facts of its subnet.",
	schema:      raw.NewSchema(claimAttributes, factAttributes, familyAttributes),
	placedBy:    []string{"families", "address"},
	read:        readHost,
	recall:      recallHost,
	render:      renderHost,
	plan:        planHost,
}

// factAttributes describe one address. They stand at the top for the first family, and in
// an object for each.
var factAttributes = raw.Attributes{
	"address":       addressType.Attr(defaulted, "The address of the first family. Set it to ask for that one; another value replaces the claim."),
	"address_cidr":  raw.String.Attr(raw.Computed, "The address with its subnet's prefix length, such as `10.20.0.50/22`. Like the other subnet facts, null in no subnet."),
	"prefix_length": raw.Integer.Attr(raw.Computed, "The subnet's prefix length."),
	"subnet":        raw.String.Attr(raw.Computed, "The subnet's CIDR."),
	"subnet_labels": raw.StringMap.Attr(raw.Computed, "The subnet's labels."),
	"gateway":       raw.String.Attr(raw.Computed, "The subnet's gateway."),
	"dns_servers":   raw.StringList.Attr(raw.Computed, "The subnet's DNS servers."),
}

var factsSchema = raw.NewSchema(factAttributes)

var familyAttributes = raw.Attributes{
	"ipv4": factsSchema.Type().Attr(raw.Computed, "The IPv4 address and its subnet facts, or null if the claim has none."),
	"ipv6": factsSchema.Type().Attr(raw.Computed, "The IPv6 address and its subnet facts, or null if the claim has none."),
	"families": familiesType.Attr(defaulted, "`ipv4`, `ipv6` or both, in order. The second is added or dropped in place; another first one replaces the claim. "+
		"Default: that of `address` or `within`, else IPv4 if the pool has it. Unchanged when unset later."),
}

func readHost(in input, r *model.Request) {
	r.Families = in.families("families")
	hasBlanks := len(r.Families) == 0 || len(r.Families) != len(raw.AsList(in.Get("families")))
	if hasBlanks && in.IsSet("families") && in.IsKnown("families") && !in.diags.HasError() {
		in.refuse("families", `List "ipv4", "ipv6" or both, or leave families out.`)
	}
	if a := parsed(in, "address", addrs.ParseAddr); a.IsValid() {
		r.Asked = addrs.Host(a)
	}
}

func recallHost(state input, held *model.Held) {
	for _, family := range state.families("families") {
		held.Blocks = append(held.Blocks, addrs.Host(parsed(inputOf(factsSchema.Object(state.Get(string(family))), state.diags), "address", addrs.ParseAddr)))
	}
}

func renderHost(state raw.Object, g *model.Grant) {
	state.Set("families", texts(g.Blocks, func(block netip.Prefix) raw.Value { return raw.Text(addrs.FamilyOf(block.Addr())) }))
	for _, block := range slices.Backward(g.Blocks) {
		facts := factsSchema.New(factsOf(report.NewHost(block.Addr(), g.Pool))).Value()
		state.Set(string(addrs.FamilyOf(block.Addr())), facts)
		state.SetAll(raw.AsMap(facts))
	}
}

func factsOf(host *report.Host) raw.Values {
	if host.Subnet == nil {
		return raw.Values{"address": raw.Printed(host.Address)}
	}
	return raw.Values{
		"address":       raw.Printed(host.Address),
		"address_cidr":  raw.Printed(host.AddressCIDR),
		"prefix_length": raw.Int(*host.PrefixLength),
		"subnet":        raw.Printed(host.Subnet),
		"subnet_labels": labels(host.SubnetLabels),
		"gateway":       raw.Printed(host.Gateway),
		"dns_servers":   texts(host.DNSServers, raw.Printed),
	}
}

func sameFamily(a, b raw.Value) bool {
	x, _ := addrs.ParseFamily(raw.AsString(a))
	y, err := addrs.ParseFamily(raw.AsString(b))
	return err == nil && x == y
}

func planHost(p *raw.Plan) {
	p.ReplaceIfOther("address")
	wanted, held := p.Config.Get("families"), raw.AsList(p.Prior.Get("families"))
	if p.IsNew || wanted.IsNull() || len(held) == 0 {
		return
	}
	elements := raw.AsList(wanted)
	if len(elements) > 0 && raw.IsSet(elements[0]) && !sameFamily(held[0], elements[0]) {
		p.Replace("families")
		return
	}
	second := string(addrs.IPv4)
	if sameFamily(held[0], raw.Text(addrs.IPv4)) {
		second = string(addrs.IPv6)
	}
	switch {
	case len(elements) == 1 && len(held) == 2:
		p.Planned.Set("families", wanted)
		p.Planned.SetNull(second)
	case len(elements) != 1 && len(held) == 1:
		// Also when the list is unknown: it may add a family, and what is held stays known.
		p.Planned.Set("families", wanted)
		p.Planned.SetUnknown(second)
	}
}
