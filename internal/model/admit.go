package model

import (
	"fmt"
	"slices"

	"terraform-provider-ipam/internal/addrs"
)

// mismatch is why a pool is not for a request. Its text is made only for a message, since
// a choice may look at thousands of pools.
type mismatch int

const (
	noMismatch mismatch = iota
	wrongRole
	wrongNamespace
	wrongLabels
	unselectedWithoutRoles
	unselectedChild
)

// mismatch checks the request's kind, namespace and selector.
func (p *Pool) mismatch(r *Request) mismatch {
	isSelected := r.Pool != "" || len(r.Selector) > 0
	switch {
	case len(p.Roles) > 0 && !slices.Contains(p.Roles, r.Kind.Role()):
		return wrongRole
	case p.Namespace != "" && p.Namespace != r.Namespace:
		return wrongNamespace
	case !p.Labels.Has(r.Selector):
		return wrongLabels
	case !isSelected && len(p.Roles) == 0:
		return unselectedWithoutRoles
	case !isSelected && !p.Parent.IsZero():
		return unselectedChild
	}
	return noMismatch
}

func (m mismatch) explain(p *Pool, r *Request) string {
	switch m {
	case wrongRole:
		return fmt.Sprintf("its roles %v do not include %s", p.Roles, r.Kind.Role())
	case wrongNamespace:
		return fmt.Sprintf("it serves only namespace %q", p.Namespace)
	case wrongLabels:
		return fmt.Sprintf("its labels do not match pool_selector %q", r.Selector)
	case unselectedWithoutRoles:
		return "it has no roles, so a claim must name or select it"
	default:
		return "it is a child pool, so a claim must name or select it"
	}
}

// Lacks says which of the request's families, addresses or ranges a pool does not offer, or "".
func (p *Pool) Lacks(r *Request, families []addrs.Family) string {
	for _, block := range r.Wanted() {
		if !p.Offers(r.Kind, block) {
			return fmt.Sprintf("%s %s", r.Kind.Format(block), p.WhyNotOffered(block))
		}
	}
	for _, family := range families {
		switch {
		case len(p.Offer(r.Kind).Of(family)) == 0:
			return fmt.Sprintf("it has no %s addresses", family.Title())
		case len(p.Allowed(&r.Spec, family)) == 0:
			return fmt.Sprintf("it has nothing within %s", r.Within.Set().Of(family))
		}
	}
	return ""
}

// Allowed returns the addresses of a family that new picks for the claim may take.
func (p *Pool) Allowed(spec *Spec, family addrs.Family) addrs.Set {
	offer := p.Offer(spec.Kind).Of(family)
	if len(spec.Within) == 0 {
		return offer
	}
	if within := spec.Within.Set().Of(family); len(within) > 0 {
		return offer.Intersect(within)
	}
	return offer
}

// Admit checks a new claim against the pool's current definition.
func (p *Pool) Admit(r *Request, families []addrs.Family) error {
	if m := p.mismatch(r); m != noMismatch {
		return Errorf(ErrNoPool, "Pool %q cannot serve this %s claim: %s.\nName another pool, or change this one.", p.Name, r.Kind, m.explain(p, r)).At("pool")
	}
	if reason := p.Lacks(r, families); reason != "" {
		return Errorf(ErrNotOffered, "Pool %q cannot serve this %s claim: %s.\nAsk for something that the pool offers, or change the pool.", p.Name, r.Kind, reason)
	}
	if p.Frozen && len(r.Restore) == 0 {
		return Frozen(p.Name)
	}
	return nil
}

// Frozen is the refusal of pools that are frozen.
func Frozen(names ...string) error {
	return Errorf(ErrFrozen, "Pool \"%s\" is frozen and hands out nothing new.", JoinFew(names, `", "`)).Advise(Unfreeze)
}
