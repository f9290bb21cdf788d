package provider

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"

	"terraform-provider-ipam/internal/provider/raw"
)

var (
	_ list.ListResourceWithConfigure = (*claimResource)(nil)
	_ list.ListResourceWithConfigure = (*poolResource)(nil)
)

var poolListSchema, claimListSchema = raw.NewSchema(poolFilters), raw.NewSchema(claimFilters)

func listSchema(description string, filters *raw.Schema) schema.Schema {
	return schema.Schema{MarkdownDescription: description, Attributes: raw.Describe[schema.Attribute](filters)}
}

// found is one result of `terraform query`.
type found struct {
	displayName string
	state       raw.Object
}

// results streams the items, each under the attribute that is its identity.
func results[T any](ctx context.Context, req list.ListRequest, diags diag.Diagnostics, identity raw.Identity, items []T, describe func(T) found) iter.Seq[list.ListResult] {
	if diags.HasError() {
		return list.ListResultsStreamDiagnostics(diags)
	}
	shown := items
	if req.Limit > 0 && int64(len(items)) > req.Limit {
		shown = items[:req.Limit]
		diags.AddWarning("Query is cut short", fmt.Sprintf(
			"It found %d, and returns the first %d.\nSet limit = %[1]d in the list block to get them all.", len(items), req.Limit))
	}
	return func(yield func(list.ListResult) bool) {
		for i, item := range shown {
			f, result := describe(item), req.NewListResult(ctx)
			result.DisplayName = f.displayName
			identity.Set(result.Identity, f.state)
			if req.IncludeResource {
				result.Resource.Raw = f.state.Value()
			}
			if i == 0 {
				result.Diagnostics.Append(diags...)
			}
			if !yield(result) {
				return
			}
		}
	}
}

func (r *poolResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema("Finds pools, to import them.", poolListSchema)
}

func (r *poolResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var (
		diags   diag.Diagnostics
		reports []model.Report
		err     error
	)
	in := inputOf(poolListSchema.Object(req.Config.Raw), &diags)
	if f := readPoolFilter(in); r.isReady(&diags) {
		reports, err = r.core.Reports(ctx, f)
		in.report(err)
	}
	stream.Results = results(ctx, req, diags, poolIdentity, reports, func(report model.Report) found {
		return found{displayName: fmt.Sprintf("%s (%s)", report.Name, report.Ranges.Set()), state: poolState(report.Pool)}
	})
}

func (r *claimResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = listSchema(fmt.Sprintf("Finds `%s` claims, to import them.", r.kind.kind), claimListSchema)
}

func (r *claimResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var (
		diags  diag.Diagnostics
		grants []model.Grant
		err    error
	)
	in := inputOf(claimListSchema.Object(req.Config.Raw), &diags)
	if f := readClaimFilter(in); r.isReady(&diags) {
		f.Kind = r.kind.kind
		grants, err = r.grants(ctx, f)
		in.report(err)
	}
	stream.Results = results(ctx, req, diags, claimIdentity, grants, func(g model.Grant) found {
		return found{
			displayName: strings.TrimSpace(fmt.Sprintf("%s %s %s", cmp.Or(g.Addresses()...), g.Owner, g.Name)),
			state:       r.kind.state(&g, g.Status(r.core.Now())),
		}
	})
}

// grants returns the selected claims, each with its pool.
func (r *claimResource) grants(ctx context.Context, f model.Filter) ([]model.Grant, error) {
	claims, err := r.core.Records(ctx, f)
	// Nodes and groups have one role, and a retained claim has no holder to import it.
	claims = slices.DeleteFunc(claims, func(c model.Claim) bool { return c.Kind != r.kind.kind || c.IsRetained() })
	grants, pools := make([]model.Grant, len(claims)), map[string]*model.Pool{}
	for i := 0; err == nil && i < len(claims); i++ {
		name := claims[i].ID.Pool()
		if pools[name] == nil {
			pools[name], err = r.core.Pool(ctx, name)
		}
		grants[i] = model.Grant{Claim: claims[i], Pool: pools[name]}
	}
	return grants, err
}
