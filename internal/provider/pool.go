package provider

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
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
	r.adopt(req.ProviderData)
}

func (r *poolResource) ValidateConfig(_ context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	in := inputOf(req.Config.Raw, &resp.Diagnostics)
	definition := readDefinition(in)
	if !resp.Diagnostics.HasError() && in.isKnown("ranges", "subnets") {
		in.report(definition.CheckAddresses())
	}
}

func (r *poolResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	p := startPlanning(req, resp)
	config := p.config.values
	p.asGiven("name", "parent", "exclude", "subnets", "roles", "namespace", "reuse_delay", "labels", "description")
	p.inPlace("priority", integer(0))
	p.inPlace("reclaim_expired", boolean(false))
	p.inPlace("frozen", boolean(false))
	// The id is known at once, so that claims which refer to it never see an unknown pool.
	p.plan["id"] = config["name"]
	wholeSubnets := unknown(textListType)
	if p.config.isKnown("subnets") {
		wholeSubnets = texts(model.SubnetRanges(p.config.subnets("subnets")), printed)
	}
	p.inPlace("ranges", wholeSubnets)
	if config["address_space"].IsNull() && sameMeaning("parent", config["parent"], null(tftypes.String)) {
		config["address_space"] = text(model.DefaultAddressSpace)
		if p.isNew() {
			p.plan["address_space"] = config["address_space"]
		}
	}
	p.replaceIfOther("address_space")
	// An unknown parent is a prefix that is being replaced, which cannot go while its child stays.
	for _, name := range []string{"name", "parent"} {
		if !p.isNew() && !sameMeaning(name, p.prior[name], config[name]) {
			p.replace(name, config[name])
		}
	}
	resp.Plan.Raw = p.plan.value(req.Plan.Raw.Type())
}

func (r *poolResource) Create(ctx context.Context, req resource.CreateRequest, resp *resource.CreateResponse) {
	in := inputOf(req.Plan.Raw, &resp.Diagnostics)
	definition := readDefinition(in)
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.CreatePool(ctx, definition)
	if err != nil {
		in.report(offerExistingPool(err, definition.Name))
		return
	}
	resp.State.Raw = applied(in.values, poolState(pool)).value(req.Plan.Raw.Type())
	setIdentity(resp.Identity, "name", text(pool.Name))
}

// Read never drops the pool from the state: a new, empty one would hand out live addresses.
func (r *poolResource) Read(ctx context.Context, req resource.ReadRequest, resp *resource.ReadResponse) {
	state := objectOf(req.State.Raw)
	setIdentity(resp.Identity, "name", state["name"])
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	name := textOf(state["name"])
	pool, err := r.core.Pool(ctx, name)
	switch {
	case errors.Is(err, model.ErrPoolNotFound):
		state["status"] = text(model.StatusLost)
		resp.Diagnostics.AddWarning(string(model.ErrPoolLost), diagnose(err).Detail()+"\nIf the data is gone, an apply restores the pool only with frozen = true.")
	case err != nil:
		resp.Diagnostics.Append(diagnose(err))
		return
	case pool.UID != textOf(state["uid"]):
		state["status"] = text(model.StatusTaken)
		resp.Diagnostics.AddWarning(string(model.ErrPoolTaken), fmt.Sprintf(
			"Pool %q in the store is not the one that this configuration made, but another of the same name. It will be neither changed nor destroyed.", name))
	default:
		state = refreshed(state, poolState(pool))
	}
	resp.State.Raw = state.value(req.State.Raw.Type())
}

func (r *poolResource) Update(ctx context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	in := inputOf(req.Plan.Raw, &resp.Diagnostics)
	setIdentity(resp.Identity, "name", in.values["name"])
	definition := readDefinition(in)
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.UpdatePool(ctx, definition)
	if err != nil {
		in.report(err)
		return
	}
	resp.State.Raw = applied(in.values, poolState(pool)).value(req.Plan.Raw.Type())
}

func (r *poolResource) Delete(ctx context.Context, req resource.DeleteRequest, resp *resource.DeleteResponse) {
	if in := inputOf(req.State.Raw, &resp.Diagnostics); r.isReady(&resp.Diagnostics) {
		in.report(r.core.DeletePool(ctx, textOf(in.values["name"]), textOf(in.values["uid"])))
	}
}

func (r *poolResource) ImportState(ctx context.Context, req resource.ImportStateRequest, resp *resource.ImportStateResponse) {
	if !r.isReady(&resp.Diagnostics) {
		return
	}
	pool, err := r.core.Pool(ctx, importedBy(req.ID, req.Identity, "name"))
	if err != nil {
		resp.Diagnostics.Append(diagnose(err))
		return
	}
	resp.State.Raw = poolState(pool).value(rawType(resp.State.Schema.Type()))
	setIdentity(resp.Identity, "name", text(pool.Name))
}
