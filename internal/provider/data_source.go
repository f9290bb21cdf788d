package provider

import (
	"context"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/datasource/schema"

	"terraform-provider-ipam/internal/provider/raw"
)

// query is all that sets one data source apart from the others.
type query struct {
	typeName, description string
	schema                *raw.Schema
	// prepare reads the arguments, and returns the lookup that they ask for.
	prepare func(in input) lookup
}

type lookup func(context.Context, Core) (raw.Values, error)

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
	resp.Schema = schema.Schema{MarkdownDescription: d.query.description, Attributes: raw.Describe[schema.Attribute](d.query.schema)}
}

func (d *dataSource) Configure(_ context.Context, req datasource.ConfigureRequest, _ *datasource.ConfigureResponse) {
	d.configure(req.ProviderData)
}

func (d *dataSource) ValidateConfig(_ context.Context, req datasource.ValidateConfigRequest, resp *datasource.ValidateConfigResponse) {
	d.query.prepare(inputOf(d.query.schema.Object(req.Config.Raw), &resp.Diagnostics))
}

func (d *dataSource) Read(ctx context.Context, req datasource.ReadRequest, resp *datasource.ReadResponse) {
	in := inputOf(d.query.schema.Object(req.Config.Raw), &resp.Diagnostics)
	lookUp := d.query.prepare(in)
	if !d.isReady(&resp.Diagnostics) {
		return
	}
	result, err := lookUp(ctx, d.core)
	if err != nil {
		in.report(err)
		return
	}
	in.SetAll(result)
	resp.State.Raw = in.Value()
}

// filterText reads text to select by. An empty one would select everything, so it is refused.
func (in input) filterText(name string) string {
	return parsed(in, name, func(value string) (string, error) { return value, model.CheckText(name, value) })
}
