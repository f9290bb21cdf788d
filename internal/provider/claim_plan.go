package provider

import (
	"context"
	"fmt"
	"maps"

	"terraform-provider-ipam/internal/model"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// planning compares a configuration with a state. It never reads the store or the clock.
type planning struct {
	config input
	// prior is empty for a new resource.
	prior, plan object
	resp        *resource.ModifyPlanResponse
}

// startPlanning begins with all that the state knows, or else the framework's plan, in
// which all that is not configured is unknown.
func startPlanning(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) *planning {
	p := &planning{config: inputOf(req.Config.Raw, &resp.Diagnostics), prior: objectOf(req.State.Raw), plan: objectOf(req.Plan.Raw), resp: resp}
	maps.Copy(p.plan, p.prior)
	// So a lost or expiring resource is updated in place, and its dependents are left alone.
	p.plan["status"] = text(model.StatusHeld)
	return p
}

func (p *planning) isNew() bool { return len(p.prior) == 0 }

// inPlace plans an argument that can change, with a fallback for when it is null.
func (p *planning) inPlace(name string, fallback tftypes.Value) {
	p.plan[name] = planned(name, p.prior[name], orElse(p.config.values[name], fallback))
}

// asGiven plans arguments that can change and have no default.
func (p *planning) asGiven(names ...string) {
	for _, name := range names {
		p.inPlace(name, p.config.values[name])
	}
}

func (p *planning) replace(name string, wanted tftypes.Value) {
	p.plan[name] = wanted
	p.resp.RequiresReplace.Append(path.Root(name))
}

// replaceIfOther plans arguments that chose what is held. Only one that is known and
// different replaces; one that is unknown keeps its prior value, so that dependents stay.
func (p *planning) replaceIfOther(names ...string) {
	for _, name := range names {
		if wanted := p.config.values[name]; !p.isNew() && isSet(wanted) && !sameMeaning(name, p.prior[name], wanted) {
			p.replace(name, wanted)
		}
	}
}

func (p *planning) changes(name string) bool {
	return !p.plan[name].IsFullyKnown() || !p.plan[name].Equal(p.prior[name])
}

func (p *planning) changesAnything() bool {
	for name := range p.plan {
		if p.changes(name) {
			return true
		}
	}
	return false
}

func (r *claimResource) ModifyPlan(_ context.Context, req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) {
	if req.Plan.Raw.IsNull() {
		return
	}
	p := startPlanning(req, resp)
	p.asGiven("name", "labels", "pool_selector", "within")
	for _, name := range []string{"owner", "namespace", "ttl"} {
		fallback, isConfigured := r.defaults[name]
		if !isConfigured {
			fallback = unknown(tftypes.String)
		}
		p.inPlace(name, fallback)
	}
	if p.plan["owner"].IsNull() {
		resp.Diagnostics.AddError("Missing owner", "A claim needs an owner, such as the name of its cluster.\n"+
			"Set owner on this resource, or for all claims in the provider block:\n\n  provider \"ipam\" {\n    owner = \"prod-eu\"\n  }")
		return
	}
	p.replaceIfOther("pool")
	r.shape.plan(p)
	if p.isNew() || p.changesAnything() {
		p.planLease()
	}
	if !p.isNew() && len(resp.RequiresReplace) == 0 {
		p.warnAboutSteering()
		p.warnAboutHandover()
	}
	resp.Plan.Raw = p.plan.value(req.Plan.Raw.Type())
}

// planLease leaves the expiry to apply: every update renews.
func (p *planning) planLease() {
	p.plan["expires_at"] = unknown(tftypes.String)
	if sameMeaning("ttl", p.plan["ttl"], null(tftypes.String)) {
		p.plan["expires_at"] = null(tftypes.String)
	}
}

func (p *planning) warnAboutSteering() {
	for _, name := range []string{"pool_selector", "namespace", "within"} {
		if p.plan[name].IsFullyKnown() && !sameMeaning(name, p.prior[name], p.plan[name]) {
			p.resp.Diagnostics.AddAttributeWarning(path.Root(name), "Claim stays where it is", fmt.Sprintf(
				"Changing %s steers new picks only. The claim keeps its addresses in pool %q.\nTo move it, apply with -replace.", name, textOf(p.prior["pool"])))
		}
	}
}

func (p *planning) warnAboutHandover() {
	if isSet(p.plan["owner"]) && p.changes("owner") && textOf(p.prior["status"]) != string(model.StatusTaken) {
		p.resp.Diagnostics.AddAttributeWarning(path.Root("owner"), "Claim changes its owner", fmt.Sprintf(
			"Claim %s passes from %q to %q, and keeps its addresses. Any other state that holds it will see it as taken.",
			textOf(p.prior["id"]), textOf(p.prior["owner"]), textOf(p.plan["owner"])))
	}
}
