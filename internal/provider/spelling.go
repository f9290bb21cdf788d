package provider

import (
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// sameMeaning reports whether two values of an argument differ at most in their spelling.
func sameMeaning(name string, a, b tftypes.Value) bool {
	if !a.IsFullyKnown() || !b.IsFullyKnown() {
		return false
	}
	if a.Equal(b) {
		return true
	}
	var faults diag.Diagnostics
	x, y := input{values: object{name: a}, diags: &faults}, input{values: object{name: b}, diags: &faults}
	var same bool
	switch name {
	case "ranges":
		same = x.ranges(name).Equivalent(y.ranges(name))
	case "exclude", "within":
		same = x.ranges(name).SameAddresses(y.ranges(name))
	case "subnets":
		same = slices.EqualFunc(x.subnets(name), y.subnets(name), sameSubnet)
	case "ttl", "reuse_delay":
		same = x.duration(name) == y.duration(name)
	case "labels", "pool_selector":
		same = maps.Equal(x.labels(name), y.labels(name))
	case "address":
		same = parsed(x, name, addrs.ParseAddr) == parsed(y, name, addrs.ParseAddr)
	case "cidr":
		same = parsed(x, name, addrs.ParsePrefix) == parsed(y, name, addrs.ParsePrefix)
	case "parent":
		same = parsedOrNone(x, name, model.ParseID) == parsedOrNone(y, name, model.ParseID)
	case "family":
		same = parsed(x, name, addrs.ParseFamily) == parsed(y, name, addrs.ParseFamily)
	case "families":
		same = slices.Equal(parsedList(x, name, addrs.ParseFamily), parsedList(y, name, addrs.ParseFamily))
	case "roles":
		same = slices.Equal(roleSet(x), roleSet(y))
	case "name", "namespace", "description":
		same = textOf(a) == textOf(b)
	}
	return same && !faults.HasError()
}

func sameSubnet(a, b model.Subnet) bool {
	return a.CIDR == b.CIDR && a.Gateway == b.Gateway && slices.Equal(a.DNSServers, b.DNSServers) && maps.Equal(a.Labels, b.Labels)
}

func roleSet(in input) []model.Kind {
	return slices.Compact(slices.Sorted(slices.Values(parsedList(in, "roles", model.ParseKind))))
}

// refreshed returns what the store says, in the state's spelling wherever both mean the same.
func refreshed(state, stored object) object {
	for name, value := range stored {
		if prior, ok := state[name]; ok && sameMeaning(name, prior, value) {
			stored[name] = prior
		}
	}
	return stored
}

// planned returns the value to plan for an argument: the prior one if the wanted one only
// respells it. Terraform allows that unless one of them is null.
func planned(name string, prior, wanted tftypes.Value) tftypes.Value {
	if isSet(prior) && isSet(wanted) && sameMeaning(name, prior, wanted) {
		return prior
	}
	return wanted
}

// orElse returns v, or the fallback if v is null.
func orElse(v, fallback tftypes.Value) tftypes.Value {
	if v.IsNull() {
		return fallback
	}
	return v
}

// applied returns the plan with what it left unknown taken from the result. All that the
// plan knew stays, even if the pool was edited meanwhile: facts change only at refresh.
func applied(plan, result object) object {
	for name, value := range plan {
		if !value.IsFullyKnown() {
			plan[name] = result[name]
		}
	}
	return plan
}
