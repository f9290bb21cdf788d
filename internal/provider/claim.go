package provider

import (
	"context"
	"fmt"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
)

// claimResource is the one lifecycle of the four claim resources.
type claimResource struct {
	connection
	shape *shape
}

var (
	_ resource.ResourceWithConfigure      = (*claimResource)(nil)
	_ resource.ResourceWithValidateConfig = (*claimResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*claimResource)(nil)
	_ resource.ResourceWithImportState    = (*claimResource)(nil)
	_ resource.ResourceWithIdentity       = (*claimResource)(nil)
)

func (r *claimResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.adopt(req.ProviderData)
}

func (r *claimResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	in := inputOf(req.Config.Raw, &resp.Diagnostics)
	request := r.shape.request(in)
	if !resp.Diagnostics.HasError() && in.isKnown("within", "families", "family", "address", "cidr") {
		in.report(request.CheckShape())
	}
}

func (r *claimResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	in := inputOf(req.Plan.Raw, &resp.Diagnostics)
	request := r.shape.request(in)
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	grant, err := r.core.Claim(ctx, request)
	if err != nil {
		in.report(offerOwnClaim(err, &request, r.shape.typeName))
		return
	}
	// Nothing may fail from here on: an error would taint the claim, and so renumber it.
	resp.State.Raw = applied(in.values, r.shape.state(&grant, model.StatusHeld)).value(req.Plan.Raw.Type())
	setIdentity(resp.Identity, "id", printed(grant.ID))
	remember(ctx, resp.Private, grant.Pool)
}

// Read never drops the claim from the state, since that would renumber it.
func (r *claimResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	in := inputOf(req.State.Raw, &resp.Diagnostics)
	setIdentity(resp.Identity, "id", in.values["id"])
	held := recall(ctx, req.Private, r.shape.held(in))
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	finding, err := r.core.Refresh(ctx, held)
	state := in.values
	switch {
	case err != nil:
		resp.Diagnostics.Append(diagnose(err))
		return
	case finding.Trouble != nil:
		// Only a warning: an error here would also block destroy and -replace.
		resp.Diagnostics.AddWarning(fmt.Sprintf("Claim is %s", finding.Status), finding.Trouble.Detail)
		state["status"] = text(finding.Status)
	default:
		state = refreshed(state, r.shape.state(&finding.Grant, finding.Status))
		remember(ctx, resp.Private, finding.Grant.Pool)
	}
	resp.State.Raw = state.value(req.State.Raw.Type())
}

func (r *claimResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, in := inputOf(req.State.Raw, &resp.Diagnostics), inputOf(req.Plan.Raw, &resp.Diagnostics)
	setIdentity(resp.Identity, "id", prior.values["id"])
	held, request := recall(ctx, req.Private, r.shape.held(prior)), r.shape.request(in)
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	grant, err := r.core.Update(ctx, held, request)
	if err != nil {
		in.report(err)
		return
	}
	resp.State.Raw = applied(in.values, r.shape.state(&grant, model.StatusHeld)).value(req.Plan.Raw.Type())
	remember(ctx, resp.Private, grant.Pool)
}

func (r *claimResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	in := inputOf(req.State.Raw, &resp.Diagnostics)
	if held := recall(ctx, req.Private, r.shape.held(in)); r.isReady(&resp.Diagnostics) {
		in.report(r.core.Release(ctx, held))
	}
}

// ImportState only reads. Under another owner, the update that follows hands the claim over.
func (r *claimResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	grant, err := r.core.Find(ctx, importedBy(req.ID, req.Identity, "id"))
	if err != nil {
		resp.Diagnostics.Append(diagnose(err))
		return
	}
	for _, other := range shapes {
		if other.kind == grant.Kind && other != r.shape {
			resp.Diagnostics.AddError("Claim is of another kind", fmt.Sprintf("That is the %s.\nImport it into an %s.", grant.Describe(), other.typeName))
			return
		}
	}
	resp.State.Raw = r.shape.state(&grant, grant.Status(r.core.Now())).value(rawType(resp.State.Schema.Type()))
	setIdentity(resp.Identity, "id", printed(grant.ID))
}
