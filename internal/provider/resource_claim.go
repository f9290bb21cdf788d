package provider

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-ipam/internal/report"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-ipam/internal/provider/raw"
)

// claimResource is the one lifecycle of the claim resources.
type claimResource struct {
	connection
	kind *claimKind
}

var (
	_ resource.ResourceWithConfigure      = (*claimResource)(nil)
	_ resource.ResourceWithValidateConfig = (*claimResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*claimResource)(nil)
	_ resource.ResourceWithImportState    = (*claimResource)(nil)
	_ resource.ResourceWithIdentity       = (*claimResource)(nil)
)

func (r *claimResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.configure(req.ProviderData)
}

func (r *claimResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	in := inputOf(r.kind.schema.Object(req.Config.Raw), &resp.Diagnostics)
	request := r.kind.request(in)
	if !resp.Diagnostics.HasError() && in.IsKnown("within") && in.IsKnown(r.kind.placedBy...) {
		in.report(request.CheckShape())
	}
}

func (r *claimResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	in := inputOf(r.kind.schema.Object(req.Plan.Raw), &resp.Diagnostics)
	request := r.kind.request(in)
	if !r.isReadyToWrite(&resp.Diagnostics) {
		return
	}
	grant, err := r.core.Claim(ctx, request)
	if err != nil {
		in.report(offerOwnClaim(err, &request, r.kind.typeName))
		return
	}
	if grant.Warning != "" {
		resp.Diagnostics.AddWarning(namespaceTitle, grant.Warning)
	}
	// Nothing may fail from here on: an error would taint the claim, and so renumber it.
	resp.State.Raw = in.Complete(r.kind.state(&grant, model.StatusHeld))
	claimIdentity.Set(resp.Identity, in.Object)
	memoryOf(&grant).write(ctx, resp.Private)
}

// Read never drops the claim from the state, since that would renumber it.
func (r *claimResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	in := inputOf(r.kind.schema.Object(req.State.Raw), &resp.Diagnostics)
	claimIdentity.Set(resp.Identity, in.Object)
	held := r.kind.held(in, readMemory(ctx, req.Private))
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	finding, err := r.core.Refresh(ctx, held)
	switch {
	case err != nil:
		resp.Diagnostics.Append(diagnose(err))
		return
	case finding.Trouble != nil:
		// Only a warning: an error here would also block destroy and -replace.
		resp.Diagnostics.AddWarning(fmt.Sprintf("Claim is %s", finding.Status), report.Explain(finding.Trouble))
		in.Set("status", raw.Text(finding.Status))
	default:
		stored := r.kind.state(&finding.Grant, finding.Status)
		for _, name := range r.kind.unstored {
			stored.Set(name, in.Get(name))
		}
		in.Refresh(stored)
		memoryOf(&finding.Grant).write(ctx, resp.Private)
	}
	resp.State.Raw = in.Value()
}

func (r *claimResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	prior, in := inputOf(r.kind.schema.Object(req.State.Raw), &resp.Diagnostics), inputOf(r.kind.schema.Object(req.Plan.Raw), &resp.Diagnostics)
	claimIdentity.Set(resp.Identity, prior.Object)
	held, request := r.kind.held(prior, readMemory(ctx, req.Private)), r.kind.request(in)
	if !r.isReadyToWrite(&resp.Diagnostics) {
		return
	}
	grant, err := r.core.Update(ctx, held, request)
	if err != nil {
		in.report(err)
		return
	}
	resp.State.Raw = in.Complete(r.kind.state(&grant, model.StatusHeld))
	memoryOf(&grant).write(ctx, resp.Private)
}

func (r *claimResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	in := inputOf(r.kind.schema.Object(req.State.Raw), &resp.Diagnostics)
	held := r.kind.held(in, readMemory(ctx, req.Private))
	if !r.isReadyToWrite(&resp.Diagnostics) {
		return
	}
	// Without a mark, a pool that release 0.1 deleted looks the same as a mistyped key prefix.
	if err := r.core.Release(ctx, held); errors.Is(err, model.ErrWrongStore) && held.Mark.IsZero() {
		resp.Diagnostics.AddWarning("Nothing was freed", fmt.Sprintf("The store has no trace of the pool of claim %s.\n"+
			"If it is the wrong store or key prefix, the claim is still held in the right one: free it there with `ipam release %[1]s`.", held.ID))
	} else {
		in.report(err)
	}
}

// ImportState only reads. Under another owner, the update that follows hands the claim over.
func (r *claimResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	find := r.core.Find
	if r.kind == &nodeGroupKind {
		find = r.core.FindGroup
	}
	grant, err := find(ctx, claimIdentity.Imported(req))
	if err != nil {
		resp.Diagnostics.Append(diagnose(err))
		return
	}
	for _, other := range claimKinds {
		if other.kind == grant.Kind && other != r.kind {
			resp.Diagnostics.AddError("Claim is of another kind", fmt.Sprintf("That is the %s.\nImport it into an %s.", grant.Describe(), other.typeName))
			return
		}
	}
	state := r.kind.state(&grant, grant.Status(r.core.Now()))
	resp.State.Raw = state.Value()
	claimIdentity.Set(resp.Identity, state)
	memoryOf(&grant).write(ctx, resp.Private)
}
