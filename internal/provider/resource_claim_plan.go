package provider

import (
	"context"
	"fmt"
	"time"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"

	"terraform-provider-ipam/internal/provider/raw"
)

func (r *claimResource) ModifyPlan(ctx context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	p := r.kind.schema.Plan(req, resp)
	r.plan(p)
	if p.ChangesAnything() {
		r.check(ctx, p)
	}
	p.Finish()
}

// plan compares the configuration with the state. It never reads the store.
func (r *claimResource) plan(p *raw.Plan) {
	// So a lost or expiring claim is updated in place, and its dependents are left alone.
	p.Planned.Set("status", raw.Text(model.StatusHeld))
	p.InPlace("name", "labels", "pool_selector", "within")
	for _, name := range []string{"owner", "namespace", "ttl", "retain"} {
		fallback, isConfigured := r.defaults[name]
		if !isConfigured {
			fallback = raw.String.Unknown()
		}
		if name == "retain" && !fallback.IsNull() && !p.Config.IsKnown("name") {
			fallback = raw.String.Unknown()
		} else if name == "retain" && p.Config.IsNone("name") {
			fallback = raw.Text("") // nothing could ask for it back
		}
		p.InPlaceOr(name, fallback)
	}
	if p.Planned.Get("owner").IsNull() {
		p.Diagnostics.AddError("Missing owner", "A claim needs an owner, such as the name of its cluster.\n"+
			"Set owner on this resource, or for all claims in the provider block:\n\n  provider \"ipam\" {\n    owner = \"prod-eu\"\n  }")
		return
	}
	p.ReplaceIfOther("pool")
	r.kind.plan(p)
	if p.ChangesAnything() || isPastHalfItsLease(p.Prior) {
		planLease(p)
	}
	if !p.IsNew && len(p.RequiresReplace) == 0 {
		warnAboutSteering(p)
		warnAboutHandover(p)
	}
}

// isPastHalfItsLease asks the runner's clock what a refresh would report, since -refresh=false skips that.
func isPastHalfItsLease(state raw.Object) bool {
	if !state.IsSet("expires_at") {
		return false
	}
	in := inputOf(state, new(diag.Diagnostics))
	end := in.time("expires_at")
	lease := model.Claim{TouchedAt: end.Add(-time.Duration(in.duration("ttl"))), ExpiresAt: end}
	return lease.Status(time.Now()) != model.StatusHeld
}

// planLease leaves the expiry to apply: every update renews.
func planLease(p *raw.Plan) {
	p.Planned.SetUnknown("expires_at")
	if p.Planned.IsNone("ttl") {
		p.Planned.SetNull("expires_at")
	}
}

func warnAboutSteering(p *raw.Plan) {
	for _, name := range []string{"pool_selector", "namespace", "within"} {
		if p.Planned.IsKnown(name) && !p.Prior.Same(name, p.Planned) {
			p.Diagnostics.AddAttributeWarning(path.Root(name), "Claim stays where it is", fmt.Sprintf(
				"Changing %s steers new picks only. The claim keeps its addresses in pool %q.\nTo move it, apply with -replace.", name, p.Prior.String("pool")))
		}
	}
}

func warnAboutHandover(p *raw.Plan) {
	if p.Planned.IsSet("owner") && p.Changes("owner") && p.Prior.String("status") != string(model.StatusTaken) {
		p.Diagnostics.AddAttributeWarning(path.Root("owner"), "Claim changes its owner", fmt.Sprintf(
			"Claim %s passes from %q to %q, and keeps its addresses. Any other state that holds it will see it as taken.",
			p.Prior.String("id"), p.Prior.String("owner"), p.Planned.String("owner")))
	}
}
