package provider

import (
	"maps"
	"reflect"
	"slices"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

// defaulted is the mode of an argument that the provider fills in when it is unset.
const defaulted = raw.Optional | raw.Computed

// The types of arguments that can be written in several ways. Respelling one changes nothing.
var (
	textType     = raw.String.With(sameValue(input.String))
	durationType = raw.String.With(sameValue(input.duration))
	addressType  = parsedType(addrs.ParseAddr)
	cidrType     = parsedType(addrs.ParsePrefix)
	familyType   = parsedType(addrs.ParseFamily)
	claimIDType  = raw.String.With(sameValue(input.claimID))
	labelsType   = raw.StringMap.With(sameBy(input.labels, maps.Equal))
	familiesType = raw.StringList.With(sameBy(input.families, slices.Equal))
	rolesType    = raw.StringList.With(sameBy(input.roles, sameRoles))
	// A set would say the same, but the framework compares each of its elements with every other.
	namesType   = raw.StringList.With(sameBy(input.names, slices.Equal))
	pinsType    = raw.StringMap.With(sameBy(input.addressMap, maps.Equal))
	quotasType  = raw.ListOf(quotaSchema.Type()).With(sameBy(input.quotas, sameQuotas))
	subnetsType = raw.ListOf(subnetSchema.Type()).With(sameBy(input.subnets, sameSubnets))
	// A CIDR among a pool's ranges also implies a subnet, so it differs from the same first-last.
	poolRangesType = raw.StringList.With(sameBy(input.ranges, addrs.Ranges.Equivalent))
	rangesType     = raw.StringList.With(sameBy(input.ranges, addrs.Ranges.SameAddresses))
)

// sameBy compares what two values are read as. One that cannot be read equals nothing.
func sameBy[T any](read func(input, string) T, equal func(a, b T) bool) raw.Equality {
	return func(name string, a, b raw.Object) bool {
		var faults diag.Diagnostics
		return equal(read(inputOf(a, &faults), name), read(inputOf(b, &faults), name)) && !faults.HasError()
	}
}

func sameValue[T comparable](read func(input, string) T) raw.Equality {
	return sameBy(read, func(a, b T) bool { return a == b })
}

func parsedType[T comparable](parse func(string) (T, error)) raw.Type {
	return raw.String.With(sameValue(func(in input, name string) T { return parsed(in, name, parse) }))
}

func sameRoles(a, b []model.Kind) bool {
	return slices.Equal(slices.Compact(slices.Sorted(slices.Values(a))), slices.Compact(slices.Sorted(slices.Values(b))))
}

func sameSubnets(a, b []model.Subnet) bool {
	return slices.EqualFunc(a, b, func(a, b model.Subnet) bool {
		return a.CIDR == b.CIDR && a.Gateway == b.Gateway && a.GatewayOnLink == b.GatewayOnLink &&
			slices.Equal(a.DNSServers, b.DNSServers) && maps.Equal(a.Labels, b.Labels)
	})
}

func sameQuotas(a, b []model.Quota) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

func texts[T any](items []T, convert func(T) raw.Value) raw.Value {
	return raw.List(raw.String, items, convert)
}

func labels(l model.Labels) raw.Value { return raw.Map(raw.String, l, raw.Literal) }
