package provider

import (
	"context"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

func reportAttributes() map[string]schema.Attribute {
	all := map[string]schema.Attribute{
		"total":   result(types.NumberType, "How many single addresses the pool can hand out, exactly; in a pool only for prefixes, all that it offers."),
		"used":    result(types.NumberType, "How many of them are held, expired claims included."),
		"cooling": result(types.NumberType, "How many wait out `reuse_delay`."),
		"free":    result(types.NumberType, "How many are neither held nor cooling."),
	}
	for name, attribute := range definitionAttributes() {
		all[name] = result(attribute.GetType(), "As in the resource.")
	}
	return all
}

func reportState(r model.Report) object {
	state := poolState(r.Pool)
	state["total"], state["used"], state["cooling"], state["free"] = count(r.Total), count(r.Used), count(r.Cooling), count(r.Free)
	return state
}

var poolQuery = query{
	typeName:    poolType,
	description: "A pool's definition and counts.",
	attributes: func() map[string]schema.Attribute {
		all := reportAttributes()
		all["name"] = schema.StringAttribute{Required: true, MarkdownDescription: "The pool's name."}
		return all
	},
	prepare: func(in input) func(context.Context, Core) (object, error) {
		name := in.poolName("name")
		return func(ctx context.Context, core Core) (object, error) {
			report, err := core.Report(ctx, name)
			if err != nil {
				return nil, err
			}
			return reportState(report), nil
		}
	},
}

var poolFilters = map[string]filter{
	"namespace": {description: "Only the pools of this namespace."},
	"role":      {description: "Only the pools that list this role."},
	"labels":    {description: "Only the pools that have these labels.", isLabels: true},
}

func readPoolFilter(in input) model.PoolFilter {
	return model.PoolFilter{Namespace: in.filterText("namespace"), Role: parsed(in, "role", model.ParseKind), Labels: in.labels("labels")}
}

var poolsQuery = query{
	typeName:    "ipam_pools",
	description: "The pools that match, with their definitions and counts.",
	attributes: func() map[string]schema.Attribute {
		return withFilters(poolFilters, map[string]schema.Attribute{
			"pools": result(types.ListType{ElemType: typesOf(reportAttributes())}, "Each as in the `ipam_pool` data source, by priority and then name."),
		})
	},
	prepare: func(in input) func(context.Context, Core) (object, error) {
		f := readPoolFilter(in)
		return func(ctx context.Context, core Core) (object, error) {
			reports, err := core.Reports(ctx, f)
			of := rawType(typesOf(reportAttributes()))
			return object{"pools": listOf(of, orEmpty(reports), func(r model.Report) tftypes.Value { return reportState(r).value(of) })}, err
		}
	},
}
