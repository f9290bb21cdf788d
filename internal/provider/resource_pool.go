package provider

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-ipam/internal/provider/raw"
)

type poolResource struct{ connection }

var (
	_ resource.ResourceWithConfigure      = (*poolResource)(nil)
	_ resource.ResourceWithValidateConfig = (*poolResource)(nil)
	_ resource.ResourceWithModifyPlan     = (*poolResource)(nil)
	_ resource.ResourceWithImportState    = (*poolResource)(nil)
	_ resource.ResourceWithIdentity       = (*poolResource)(nil)
)

func (r *poolResource) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.configure(req.ProviderData)
}

func (r *poolResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	in := inputOf(poolSchema.Object(req.Config.Raw), &resp.Diagnostics)
	definition := readDefinition(in)
	if resp.Diagnostics.HasError() || !in.IsKnown("ranges", "subnets") {
		return
	}
	if err := definition.CheckAddresses(); err != nil {
		in.report(err)
		return
	}
	warnings, err := definition.Review()
	in.report(err)
	for _, warning := range warnings {
		resp.Diagnostics.AddWarning("Pool may be mistyped", warning)
	}
}

func (r *poolResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	p := poolSchema.Plan(req, resp)
	p.Planned.Set("status", raw.Text(model.StatusHeld))
	p.InPlace("name", "parent", "exclude", "subnets", "roles", "namespace", "reuse_delay", "labels", "description", "keep_history", "quotas")
	p.InPlaceOr("priority", raw.Int(0))
	p.InPlaceOr("reclaim_expired", raw.Flag(false))
	p.InPlaceOr("frozen", raw.Flag(false))
	// The id is known at once, so that claims which refer to it never see an unknown pool.
	p.Planned.Set("id", p.Config.Get("name"))
	p.Planned.SetUnknown("ranges")
	if p.Config.IsKnown("subnets") {
		p.Planned.Set("ranges", texts(model.SubnetRanges(inputOf(p.Config, &resp.Diagnostics).subnets("subnets")), raw.Printed))
	}
	p.InPlaceOr("ranges", p.Planned.Get("ranges"))
	if p.Config.Get("address_space").IsNull() && p.Config.IsNone("parent") {
		p.Config.Set("address_space", raw.Text(model.DefaultAddressSpace))
		if p.IsNew {
			p.InPlace("address_space")
		}
	}
	p.ReplaceIfOther("address_space")
	// An unknown parent is a prefix that is being replaced, which cannot go while its child stays.
	for _, name := range []string{"name", "parent"} {
		if !p.IsNew && !p.Prior.Same(name, p.Config) {
			p.Replace(name)
		}
	}
	r.check(ctx, p)
	p.Finish()
}

func (r *poolResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	in := inputOf(poolSchema.Object(req.Plan.Raw), &resp.Diagnostics)
	definition := readDefinition(in)
	if !r.isReadyToWrite(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.CreatePool(ctx, definition)
	if err != nil {
		in.report(offerExistingPool(err, definition.Name))
		return
	}
	resp.State.Raw = in.Complete(poolState(pool))
	poolIdentity.Set(resp.Identity, in.Object)
}

// Read never drops the pool from the state: a new, empty one would hand out live addresses.
func (r *poolResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := poolSchema.Object(req.State.Raw)
	poolIdentity.Set(resp.Identity, state)
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	name := state.String("name")
	pool, err := r.core.Pool(ctx, name)
	switch {
	case errors.Is(err, model.ErrPoolNotFound):
		state.Set("status", raw.Text(model.StatusLost))
		resp.Diagnostics.AddWarning(string(model.ErrPoolLost), diagnose(err).Detail()+"\nIf the data is gone, run `ipam recover --start` (or set frozen = true), and an apply restores the pool.")
	case err != nil:
		resp.Diagnostics.Append(diagnose(err))
		return
	case pool.UID != state.String("uid"):
		state.Set("status", raw.Text(model.StatusTaken))
		resp.Diagnostics.AddWarning(string(model.ErrPoolTaken), fmt.Sprintf(
			"Pool %q in the store is not the one that this configuration made, but another of the same name. It will be neither changed nor destroyed.", name))
	default:
		state.Refresh(poolState(pool))
	}
	resp.State.Raw = state.Value()
}

func (r *poolResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	in := inputOf(poolSchema.Object(req.Plan.Raw), &resp.Diagnostics)
	poolIdentity.Set(resp.Identity, in.Object)
	definition := readDefinition(in)
	if !r.isReadyToWrite(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.UpdatePool(ctx, definition)
	if err != nil {
		in.report(err)
		return
	}
	resp.State.Raw = in.Complete(poolState(pool))
}

func (r *poolResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if in := inputOf(poolSchema.Object(req.State.Raw), &resp.Diagnostics); r.isReadyToWrite(&resp.Diagnostics) {
		in.report(r.core.DeletePool(ctx, in.String("name"), in.String("uid")))
		if in.String("status") == string(model.StatusLost) {
			resp.Diagnostics.AddWarning("Nothing was deleted", fmt.Sprintf("The store had no pool %q.\n"+
				"If it is the wrong store or key prefix, the pool is still in the right one: import it there to manage it again.", in.String("name")))
		}
	}
}

func (r *poolResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.Pool(ctx, poolIdentity.Imported(req))
	if err != nil {
		resp.Diagnostics.Append(diagnose(err))
		return
	}
	state := poolState(pool)
	resp.State.Raw = state.Value()
	poolIdentity.Set(resp.Identity, state)
}
