package provider

import (
	"context"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/provider/raw"
)

var reportAttributes = func() raw.Attributes {
	all := raw.Attributes{
		"total":   raw.Number.Attr(raw.Computed, "How many single addresses the pool can hand out, exactly; in a pool only for prefixes, all that it offers."),
		"used":    raw.Number.Attr(raw.Computed, "How many of them are held, expired claims included."),
		"cooling": raw.Number.Attr(raw.Computed, "How many wait out `reuse_delay`."),
		"free":    raw.Number.Attr(raw.Computed, "How many are neither held nor cooling."),
	}
	for name, attribute := range definitionAttributes {
		all[name] = attribute.Attr(raw.Computed, "As in the resource.")
	}
	return all
}()

var reportSchema = raw.NewSchema(reportAttributes)

func reportValues(r model.Report) raw.Values {
	values := definitionValues(r.Pool)
	for name, count := range map[string]addrs.Count{"total": r.Total, "used": r.Used, "cooling": r.Cooling, "free": r.Free} {
		values[name] = raw.BigInt(count.Big())
	}
	return values
}

var poolQuery = query{
	typeName:    poolType,
	description: "A pool's definition and counts.",
	schema:      raw.NewSchema(reportAttributes, raw.Attributes{"name": raw.String.Attr(raw.Required, "The pool's name.")}),
	prepare: func(in input) lookup {
		name := in.poolName("name")
		return func(ctx context.Context, core Core) (raw.Values, error) {
			found, err := core.Report(ctx, name)
			if err != nil {
				return nil, err
			}
			return reportValues(found), nil
		}
	},
}

var poolFilters = raw.Attributes{
	"namespace": raw.String.Attr(raw.Optional, "Only the pools of this namespace."),
	"role":      raw.String.Attr(raw.Optional, "Only the pools that list this role."),
	"labels":    raw.StringMap.Attr(raw.Optional, "Only the pools that have these labels."),
}

func readPoolFilter(in input) model.PoolFilter {
	return model.PoolFilter{Namespace: in.filterText("namespace"), Role: parsed(in, "role", model.ParseKind), Labels: in.labels("labels")}
}

var poolsQuery = query{
	typeName:    "ipam_pools",
	description: "The pools that match, with their definitions and counts.",
	schema: raw.NewSchema(poolFilters, raw.Attributes{
		"pools": raw.ListOf(reportSchema.Type()).Attr(raw.Computed, "Each as in the `ipam_pool` data source, by priority and then name."),
	}),
	prepare: func(in input) lookup {
		f := readPoolFilter(in)
		return func(ctx context.Context, core Core) (raw.Values, error) {
			reports, err := core.Reports(ctx, f)
			pools := raw.List(reportSchema.Type(), report.OrEmpty(reports), func(r model.Report) raw.Value { return reportSchema.New(reportValues(r)).Value() })
			return raw.Values{"pools": pools}, err
		}
	},
}
