package raw

import (
	"maps"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// Plan compares a configuration with a state. Planned starts as the state or, for a new
// resource, as the configuration with all that is computed unknown.
type Plan struct {
	Config, Prior, Planned Object
	IsNew                  bool
	*resource.ModifyPlanResponse
}

// Plan starts the plan of a resource that is not being destroyed. End it with Finish.
func (s *Schema) Plan(req resource.ModifyPlanRequest, resp *resource.ModifyPlanResponse) *Plan {
	p := &Plan{s.Object(req.Config.Raw), s.Object(req.State.Raw), s.Object(req.Plan.Raw), req.State.Raw.IsNull(), resp}
	maps.Copy(p.Planned.values, p.Prior.values)
	return p
}

// PlanUpdate is Plan for values that the framework has not decoded yet. It is nil for a
// create, a destroy, and values that do not decode.
func (s *Schema) PlanUpdate(config, state *tfprotov6.DynamicValue, resp *resource.ModifyPlanResponse) *Plan {
	prior, err := state.Unmarshal(s.wire())
	if err != nil || prior.IsNull() {
		return nil
	}
	wanted, err := config.Unmarshal(s.wire())
	if err != nil || wanted.IsNull() {
		return nil
	}
	return &Plan{s.Object(wanted), s.Object(prior), s.Object(prior), false, resp}
}

// Finish puts the planned values into the response.
func (p *Plan) Finish() { p.Plan.Raw = p.Planned.Value() }

// InPlaceOr plans an argument that can change, with a fallback for when it is null. A value
// that only respells the prior one changes nothing, which Terraform allows unless one is null.
func (p *Plan) InPlaceOr(name string, fallback Value) {
	if p.Planned.Set(name, p.Config.Get(name)); p.Config.Get(name).IsNull() {
		p.Planned.Set(name, fallback)
	}
	if p.Prior.IsSet(name) && p.Planned.IsSet(name) && p.Prior.Same(name, p.Planned) {
		p.Planned.Set(name, p.Prior.Get(name))
	}
}

// InPlace plans arguments that can change and have no default.
func (p *Plan) InPlace(names ...string) {
	for _, name := range names {
		p.InPlaceOr(name, p.Config.Get(name))
	}
}

// Replace plans an argument as configured, and replaces the resource for it.
func (p *Plan) Replace(name string) {
	p.Planned.Set(name, p.Config.Get(name))
	p.RequiresReplace.Append(path.Root(name))
}

// ReplaceIfOther plans arguments that cannot change. Only one that is known and different
// replaces; one that is unknown keeps its prior value, so that dependents stay.
func (p *Plan) ReplaceIfOther(names ...string) {
	for _, name := range names {
		if !p.IsNew && p.Config.IsSet(name) && !p.Prior.Same(name, p.Config) {
			p.Replace(name)
		}
	}
}

// Changes reports whether an attribute's planned value is unknown or new.
func (p *Plan) Changes(name string) bool {
	return !p.Planned.IsKnown(name) || !p.Planned.Get(name).Equal(p.Prior.Get(name))
}

// ChangesAnything reports whether the plan so far creates or updates the resource.
func (p *Plan) ChangesAnything() bool {
	for name := range p.Planned.values {
		if p.Changes(name) {
			return true
		}
	}
	return p.IsNew
}
