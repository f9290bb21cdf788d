package provider

import (
	"context"
	"fmt"
	"os"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/provider/raw"
	"terraform-provider-ipam/internal/report"
)

const planChecksVariable = "IPAM_PLAN_CHECKS"

// planChecks turns the forecast of one plan into diagnostics. It never sets a planned value.
type planChecks struct {
	// forecast is nil when the checks are off.
	forecast atomic.Pointer[ipam.Forecast]
	// failsAt is the least severity that is an error.
	failsAt model.Severity
}

func (c *planChecks) start(core Core) error {
	switch mode := os.Getenv(planChecksVariable); mode {
	case "off":
		return nil
	case "", "warn":
		c.failsAt = model.SeverityDestroys
	case "error":
		c.failsAt = model.SeverityFails
	default:
		return fmt.Errorf("%s is %.100q: use warn, error or off", planChecksVariable, mode)
	}
	c.forecast.Store(core.Forecast())
	return nil
}

// stop is called before each write. An apply plans every resource again, and from its first
// write on a forecast would count what is already in the store.
func (c *planChecks) stop() { c.forecast.Store(nil) }

const namespaceTitle = "Namespace may be mistyped"

var concernTitles = map[model.Severity]string{
	model.SeverityFails:    "Apply may fail",
	model.SeverityDestroys: "Replacement would fail",
}

func (c *planChecks) run(diags *diag.Diagnostics, foresee func(*ipam.Forecast) []model.Concern) {
	if c == nil || diags.HasError() {
		return
	}
	forecast := c.forecast.Load()
	if forecast == nil {
		return
	}
	for _, concern := range foresee(forecast) {
		title, detail := concernTitles[concern.Severity]+": "+concern.Err.Code.Error(), report.Explain(concern.Err)
		switch {
		case concern.Severity == model.SeverityNotice:
			title = namespaceTitle
		case concern.IsUnchecked:
			title = "Plan was not checked: " + concern.Err.Code.Error()
		}
		if concern.Severity == model.SeverityDestroys {
			detail += "\nThis plan replaces the claim, so its apply could destroy the claim, and what depends on it, and then make no new one."
		}
		if concern.Severity < c.failsAt {
			diags.AddWarning(title, detail)
		} else {
			diags.AddError(title, detail+"\nTo plan or destroy without this check, set "+planChecksVariable+"=off.")
		}
	}
}

// check foresees a claim's create or growth. Terraform plans a replacement's create in a second
// call, which differs from a plain create only in having the old claim's private state.
func (r *claimResource) check(ctx context.Context, p *raw.Plan) {
	// What is planned as unknown but not configured is the provider's to fill in.
	isKnown := p.Planned.IsKnown("owner", "namespace", "retain") && p.Config.IsKnown("name", "pool", "pool_selector", "within") &&
		p.Config.IsKnown(r.kind.placedBy...) && p.Config.IsKnown(r.kind.sizedBy...)
	request, m := r.kind.request(inputOf(p.Planned, new(diag.Diagnostics))), readMemory(ctx, p.Private)
	held := r.kind.held(inputOf(p.Prior, new(diag.Diagnostics)), m)
	switch {
	case len(p.RequiresReplace) > 0:
		// A state that was never refreshed by this release lacks these.
		m.ID, m.Owner = held.ID, held.Owner
		m.write(ctx, p.Private)
	case isKnown:
		r.checks.run(&p.Diagnostics, func(f *ipam.Forecast) []model.Concern {
			switch {
			case !p.IsNew:
				return f.Update(ctx, held, request)
			case m.ID.IsZero():
				return f.Claim(ctx, request)
			}
			return f.Replace(ctx, m.ID, m.Owner, request)
		})
	}
}

// check lays a pool's planned definition over the store, for itself and for the claims after it.
func (r *poolResource) check(ctx context.Context, p *raw.Plan) {
	definition := readDefinition(inputOf(p.Planned, new(diag.Diagnostics)))
	r.checks.run(&p.Diagnostics, func(f *ipam.Forecast) []model.Concern {
		switch {
		case len(p.RequiresReplace) > 0:
			f.Drop(p.Prior.String("name"))
		case !p.ChangesAnything():
		case p.Config.IsKnown("name", "ranges", "exclude", "subnets", "roles", "namespace", "priority", "address_space", "parent", "reuse_delay", "reclaim_expired", "frozen", "labels", "quotas"):
			return f.Define(ctx, definition, p.IsNew)
		default:
			f.Obscure(definition.Name)
		}
		return nil
	})
}
