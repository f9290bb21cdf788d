package provider

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

// input reads arguments into the core's types, and reports each fault on its attribute.
// What is null or not yet known reads as not given.
type input struct {
	raw.Object
	// around is set for a nested object, and takes its faults: OpenTofu cannot point deeper.
	around *path.Path
	diags  *diag.Diagnostics
}

func inputOf(o raw.Object, diags *diag.Diagnostics) input {
	return input{Object: o, diags: diags}
}

func (in input) check(name string, err error) {
	if err != nil {
		in.fault(path.Root(name), err)
	}
}

func (in input) fault(at path.Path, err error) {
	in.diags.Append(diag.WithPath(*cmp.Or(in.around, &at), diagnose(err)))
}

func (in input) refuse(name, detail string) {
	in.check(name, &model.Error{Code: model.ErrInvalid, Detail: detail})
}

func (in input) flag(name string) bool { return raw.AsBool(in.Get(name)) }

// text reads free text.
func (in input) text(name string) string {
	value := in.String(name)
	in.check(name, model.CheckText(name, value))
	return value
}

// parsed reads a string that must not be empty when it is given.
func parsed[T any](in input, name string, parse func(string) (T, error)) (value T) {
	if !in.IsSet(name) {
		return value
	}
	given := in.String(name)
	if strings.TrimSpace(given) == "" {
		in.refuse(name, "The "+name+" is empty. Give it a value, or leave it out or null.")
		return value
	}
	value, err := parse(given)
	in.check(name, err)
	return value
}

// parsedOrNone is parsed for a string where empty means none.
func parsedOrNone[T any](in input, name string, parse func(string) (T, error)) (value T) {
	if strings.TrimSpace(in.String(name)) == "" {
		return value
	}
	return parsed(in, name, parse)
}

// parsedList reads a list of strings, leaving out the empty ones. It is nil for a null list.
func parsedList[T any](in input, name string, parse func(string) (T, error)) []T {
	elements := raw.AsList(in.Get(name))
	if err := model.CheckEntries(name, len(elements)); err != nil || !in.IsSet(name) {
		in.check(name, err)
		return nil
	}
	values := []T{}
	for i, element := range elements {
		if strings.TrimSpace(raw.AsString(element)) == "" {
			continue
		}
		if value, err := parse(raw.AsString(element)); err != nil {
			in.fault(path.Root(name).AtListIndex(i), err)
		} else {
			values = append(values, value)
		}
	}
	return values
}

func (in input) poolName(name string) string {
	return parsed(in, name, func(pool string) (string, error) { return pool, model.CheckPoolName(name, pool) })
}

func (in input) claimID(name string) model.ID { return parsedOrNone(in, name, model.ParseID) }

func (in input) families(name string) []addrs.Family { return parsedList(in, name, addrs.ParseFamily) }

func (in input) roles(name string) []model.Kind { return parsedList(in, name, model.ParseKind) }

func (in input) ranges(name string) addrs.Ranges {
	parts := parsedList(in, name, func(entry string) (addrs.Ranges, error) { return addrs.ParseRanges(entry) })
	if parts == nil {
		return nil
	}
	ranges := report.OrEmpty(slices.Concat(parts...))
	in.check(name, model.CheckEntries(name, len(ranges)))
	return ranges
}

func (in input) duration(name string) model.Duration {
	d := parsedOrNone(in, name, model.ParseDuration)
	in.check(name, d.CheckWholeSeconds(name))
	return d
}

func (in input) time(name string) time.Time {
	return parsed(in, name, func(t string) (time.Time, error) { return time.Parse(time.RFC3339, t) })
}

func (in input) labels(name string) model.Labels {
	if !in.IsSet(name) {
		return nil
	}
	l := model.Labels{}
	for key, value := range raw.AsMap(in.Get(name)) {
		if raw.IsSet(value) {
			l[key] = raw.AsString(value)
		}
	}
	in.check(name, l.Check(name))
	return l
}

// names reads a list whose order means nothing.
func (in input) names(name string) (names []string) {
	for _, element := range raw.AsList(in.Get(name)) {
		names = append(names, raw.AsString(element))
	}
	slices.Sort(names)
	return names
}

func (in input) addressMap(name string) map[string]netip.Addr {
	addresses := map[string]netip.Addr{}
	for key, value := range raw.AsMap(in.Get(name)) {
		if raw.IsSet(value) {
			a, err := addrs.ParseAddr(raw.AsString(value))
			in.check(name, err)
			addresses[key] = a
		}
	}
	return addresses
}

// count reads a number of addresses, and nil if there is none.
func (in input) count(name string) *addrs.Count {
	if !in.IsSet(name) {
		return nil
	}
	n, isWhole := raw.AsBigInt(in.Get(name))
	if !isWhole || n.Sign() < 0 || n.BitLen() > addrs.IPv6.Bits() {
		in.refuse(name, "The limit "+name+" must be a whole number of addresses, from 0 and below 2^128.")
		return new(addrs.Count)
	}
	var count addrs.Count
	in.check(name, count.UnmarshalJSON(n.Append(nil, 10)))
	return &count
}

// number reads a whole number from 1 to most, and 0 if there is none.
func (in input) number(name string, most int) int {
	n := raw.AsInteger(in.Get(name))
	if in.IsSet(name) && (n < 1 || n > int64(most)) {
		in.refuse(name, fmt.Sprintf("The %s is %d, and must be from 1 to %d.", name, n, most))
		return 0
	}
	return int(n)
}

// element reads one object of a list.
func (in input) element(name string, i int, of *raw.Schema) input {
	return input{Object: of.Object(raw.AsList(in.Get(name))[i]), around: new(path.Root(name).AtListIndex(i)), diags: in.diags}
}

func (in input) quotas(name string) (quotas []model.Quota) {
	for i := range raw.AsList(in.Get(name)) {
		nested := in.element(name, i, quotaSchema)
		owners := cmp.Or(nested.filterText("owners"), "*")
		quotas = append(quotas, model.Quota{Owners: model.Pattern(owners), Each: nested.count("each"), Total: nested.count("total")})
	}
	if in.IsKnown(name) {
		in.check(name, model.CheckQuotas(quotas))
	}
	return quotas
}

func (in input) subnets(name string) []model.Subnet {
	elements := raw.AsList(in.Get(name))
	if err := model.CheckEntries(name, len(elements)); err != nil || !in.IsSet(name) {
		in.check(name, err)
		return nil
	}
	subnets := []model.Subnet{}
	for i := range elements {
		nested := in.element(name, i, subnetSchema)
		subnet := model.Subnet{
			CIDR:          parsed(nested, "cidr", addrs.ParsePrefix),
			Gateway:       parsedOrNone(nested, "gateway", addrs.ParseAddr),
			GatewayOnLink: nested.flag("gateway_on_link"),
			DNSServers:    parsedList(nested, "dns_servers", addrs.ParseAddr),
			Labels:        nested.labels("labels"),
		}
		if subnet.CIDR != (netip.Prefix{}) {
			if nested.IsKnown("gateway_on_link") {
				nested.report(subnet.Check())
			}
			subnets = append(subnets, subnet)
		}
	}
	return subnets
}
