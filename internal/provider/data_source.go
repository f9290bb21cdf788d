package provider

import (
	"context"
	"maps"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// query is all that sets one data source apart from the others.
type query struct {
	typeName, description string
	attributes            func() map[string]schema.Attribute
	// prepare reads the arguments, and returns the lookup that they ask for.
	prepare func(in input) func(context.Context, Core) (object, error)
}

type dataSource struct {
	connection
	query query
}

var (
	_ datasource.DataSourceWithConfigure      = (*dataSource)(nil)
	_ datasource.DataSourceWithValidateConfig = (*dataSource)(nil)
)

func (d *dataSource) Metadata(_ context.Context, _ datasource.MetadataRequest, resp *datasource.MetadataResponse) {
	resp.TypeName = d.query.typeName
}

func (d *dataSource) Schema(_ context.Context, _ datasource.SchemaRequest, resp *datasource.SchemaResponse) {
	resp.Schema = schema.Schema{MarkdownDescription: d.query.description, Attributes: d.query.attributes()}
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.adopt(req.ProviderData)
}

func (d *dataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	d.query.prepare(inputOf(req.Config.Raw, &resp.Diagnostics))
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	in := inputOf(req.Config.Raw, &resp.Diagnostics)
	lookUp := d.query.prepare(in)
	if !d.isReady(&resp.Diagnostics) {
		return
	}
	result, err := lookUp(ctx, d.core)
	if err != nil {
		in.report(err)
		return
	}
	maps.Copy(in.values, result)
	resp.State.Raw = in.values.value(req.Config.Raw.Type())
}

// result is a data source's computed attribute of any type.
func result(of attr.Type, description string) schema.Attribute {
	switch typed := of.(type) {
	case types.ListType:
		return schema.ListAttribute{Computed: true, ElementType: typed.ElemType, MarkdownDescription: description}
	case types.MapType:
		return schema.MapAttribute{Computed: true, ElementType: typed.ElemType, MarkdownDescription: description}
	}
	switch {
	case of.Equal(types.StringType):
		return schema.StringAttribute{Computed: true, MarkdownDescription: description}
	case of.Equal(types.BoolType):
		return schema.BoolAttribute{Computed: true, MarkdownDescription: description}
	}
	return schema.NumberAttribute{Computed: true, MarkdownDescription: description}
}

// filter is an argument that narrows a data source or a list resource.
type filter struct {
	isLabels    bool
	description string
}

func withFilters(filters map[string]filter, all map[string]schema.Attribute) map[string]schema.Attribute {
	for name, f := range filters {
		all[name] = schema.StringAttribute{Optional: true, MarkdownDescription: f.description}
		if f.isLabels {
			all[name] = schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: f.description}
		}
	}
	return all
}

// filterText reads text to select by. An empty one would select everything, so it is refused.
func (in input) filterText(name string) string {
	return parsed(in, name, func(value string) (string, error) { return value, model.CheckText(name, value) })
}
