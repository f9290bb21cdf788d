package ipam

import (
	"fmt"
	"slices"

	"terraform-provider-ipam/internal/addrs"
)

// choice is where a request may be served.
type choice struct {
	// pools is in the order to try.
	pools    []*Pool
	families []addrs.Family
}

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
	case len(p.Roles) > 0 && !slices.Contains(p.Roles, r.Kind):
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
		return fmt.Sprintf("its roles %v do not include %s", p.Roles, r.Kind)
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

// lacks says which of the request's families, addresses or ranges a pool does not offer, or "".
func (p *Pool) lacks(r *Request, families []addrs.Family) string {
	for _, block := range r.wanted() {
		if !p.offers(r.Kind, block) {
			return fmt.Sprintf("%s %s", r.Kind.Format(block), p.whyNotOffered(block))
		}
	}
	for _, family := range families {
		switch {
		case len(p.offer(r.Kind).Of(family)) == 0:
			return fmt.Sprintf("it has no %s addresses", family.Title())
		case len(p.allowed(&r.Spec, family)) == 0:
			return fmt.Sprintf("it has nothing within %s", r.Within.Set().Of(family))
		}
	}
	return ""
}

// allowed returns the addresses of a family that new picks for the claim may take.
func (p *Pool) allowed(spec *Spec, family addrs.Family) addrs.Set {
	offer := p.offer(spec.Kind).Of(family)
	if len(spec.Within) == 0 {
		return offer
	}
	if within := spec.Within.Set().Of(family); len(within) > 0 {
		return offer.Intersect(within)
	}
	return offer
}

// choose returns the candidates for a request that names no pool. A namespace with pools
// of its own never spills into the global ones, even when its own are full or frozen.
func (c *catalog) choose(r *Request, where string) (choice, error) {
	if err := c.checkWhole(); err != nil {
		return choice{}, err
	}
	var own, global []*Pool
	for _, p := range c.pools {
		switch {
		case p.mismatch(r) != noMismatch:
		case p.Namespace != "":
			own = append(own, p)
		default:
			global = append(global, p)
		}
	}
	eligible := global
	if len(own) > 0 {
		eligible = own
	}
	families := r.familiesIn(eligible...)
	pools := slices.DeleteFunc(eligible, func(p *Pool) bool { return p.lacks(r, families) != "" })
	if len(pools) == 0 {
		return choice{}, c.noCandidate(r, families, len(own) > 0, where)
	}
	if i := slices.IndexFunc(pools, func(p *Pool) bool { return p.AddressSpace != pools[0].AddressSpace }); i >= 0 {
		return choice{}, fail(ErrNoPool, "The pools that could serve this claim lie in different address spaces: %q in %q, and %q in %q.\n"+
			"Say which network is meant, with pool or pool_selector.", pools[0].Name, pools[0].AddressSpace, pools[i].Name, pools[i].AddressSpace)
	}
	return choice{pools: pools, families: families}, nil
}

func (c *catalog) noCandidate(r *Request, families []addrs.Family, hasOwnPools bool, where string) error {
	if len(c.pools) == 0 {
		return fail(ErrNoPool, "Nothing in %s can serve a %s claim.\n%s", where, r.Kind, c.inventory())
	}
	// The nearest misses come first, since only a few are shown.
	var near, far []string
	for _, p := range c.pools {
		switch m := p.mismatch(r); {
		case m != noMismatch:
			far = append(far, fmt.Sprintf("%s: %s", p.Name, m.explain(p, r)))
		case hasOwnPools && p.Namespace == "":
			far = append(far, fmt.Sprintf("%s: it is global, and namespace %q has pools of its own", p.Name, r.Namespace))
		default:
			near = append(near, fmt.Sprintf("%s: %s", p.Name, p.lacks(r, families)))
		}
	}
	return fail(ErrNoPool, "Every pool was passed over for this %s claim:\n  %s\nName a pool, or change the claim or the pools so that one fits.",
		r.Kind, listed(slices.Concat(near, far), "\n  "))
}

// admit checks a new claim against the pool's current definition.
func (p *Pool) admit(r *Request, families []addrs.Family) error {
	if m := p.mismatch(r); m != noMismatch {
		return fail(ErrNoPool, "Pool %q cannot serve this %s claim: %s.\nName another pool, or change this one.", p.Name, r.Kind, m.explain(p, r)).at("pool")
	}
	if reason := p.lacks(r, families); reason != "" {
		return fail(ErrNotOffered, "Pool %q cannot serve this %s claim: %s.\nAsk for something that the pool offers, or change the pool.", p.Name, r.Kind, reason)
	}
	if p.Frozen && len(r.Restore) == 0 {
		return frozen(p.Name)
	}
	return nil
}

func frozen(names ...string) error {
	return fail(ErrFrozen, "Pool \"%s\" is frozen and hands out nothing new.\n"+
		"Set frozen = false on it, once every claim that is in use has been restored.", listed(names, `", "`))
}
