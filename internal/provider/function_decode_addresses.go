package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/report"
)

var _ provider.ProviderWithFunctions = (*Provider)(nil)

// Functions lists the functions. They need no store.
func (p *Provider) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return decodeAddresses{} }}
}

type decodeAddresses struct{}

func (decodeAddresses) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "decode_addresses"
}

func (decodeAddresses) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Reads a CSV file of names and addresses",
		MarkdownDescription: "Returns each row's address, by name, from CSV as a spreadsheet, NetBox or phpIPAM saves it. " +
			"It reads [what `ipam adopt` reads](../guides/existing-addresses.md#the-file), but only the columns of names and addresses.\n\n" +
			"A row that was skipped would lose its claim, so it fails on a row without a name or a valid address, " +
			"on a name with two addresses, and on an address with two names. It needs Terraform 1.8 or OpenTofu 1.7.",
		Parameters: []function.Parameter{function.StringParameter{Name: "csv", MarkdownDescription: "The text, as `file` returns it."}},
		Return:     function.MapReturn{ElementType: types.StringType},
	}
}

func (decodeAddresses) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	if resp.Error = req.Arguments.Get(ctx, &text); resp.Error != nil {
		return
	}
	addresses, err := inputs.ReadAddressesByName("the CSV", text)
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, report.Explain(err))
		return
	}
	result := make(map[string]string, len(addresses))
	for name, address := range addresses {
		result[name] = address.String()
	}
	resp.Error = resp.Result.Set(ctx, result)
}
