package model

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"terraform-provider-ipam/internal/addrs"
)

// Choice is where a request may be served.
type Choice struct {
	// Pools is in the order to try.
	Pools    []*Pool
	Families []addrs.Family
}

// Choose returns the candidates for a request that names no pool. A namespace with pools
// of its own never spills into the global ones, even when its own are full or frozen.
func (c *Catalog) Choose(r *Request, where string) (Choice, error) {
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
	families := r.FamiliesIn(eligible...)
	pools := slices.DeleteFunc(eligible, func(p *Pool) bool { return p.Lacks(r, families) != "" })
	if len(pools) == 0 {
		return Choice{}, c.noCandidate(r, families, len(own) > 0, where)
	}
	if i := slices.IndexFunc(pools, func(p *Pool) bool { return p.AddressSpace != pools[0].AddressSpace }); i >= 0 {
		return Choice{}, Errorf(ErrNoPool, "The pools that could serve this claim lie in different address spaces: %q in %q, and %q in %q.\n"+
			"Say which network is meant, with pool or pool_selector.", pools[0].Name, pools[0].AddressSpace, pools[i].Name, pools[i].AddressSpace)
	}
	return Choice{Pools: pools, Families: families}, nil
}

func (c *Catalog) noCandidate(r *Request, families []addrs.Family, hasOwnPools bool, where string) error {
	if len(c.pools) == 0 {
		return Errorf(ErrNoPool, "Nothing in %s can serve a %s claim.\n%s", where, r.Kind, c.Inventory())
	}
	// The nearest misses come first, since only a few are shown.
	var likeliest, near, far []string
	for _, p := range c.pools {
		switch m := p.mismatch(r); {
		case m != noMismatch && len(r.Wanted()) > 0 && p.Lacks(r, families) == "":
			likeliest = append(likeliest, fmt.Sprintf("%s: %s", p.Name, m.explain(p, r)))
		case m != noMismatch:
			far = append(far, fmt.Sprintf("%s: %s", p.Name, m.explain(p, r)))
		case hasOwnPools && p.Namespace == "":
			far = append(far, fmt.Sprintf("%s: it is global, and namespace %q has pools of its own", p.Name, r.Namespace))
		default:
			near = append(near, fmt.Sprintf("%s: %s", p.Name, p.Lacks(r, families)))
		}
	}
	return Errorf(ErrNoPool, "Every pool was passed over for this %s claim:\n  %s\nName a pool, or change the claim or the pools so that one fits.",
		r.Kind, JoinFew(slices.Concat(likeliest, near, far), "\n  "))
}

// NamespaceWarning is set when a namespace has no pools, but one that is spelt nearly alike has.
func (c *Catalog) NamespaceWarning(namespace string) string {
	if namespace == "" {
		return ""
	}
	fold := func(text string) string { return strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(text)) }
	var near string
	folded := fold(namespace)
	// Namespaces that differ in a digit or in one of few letters are as a rule siblings.
	mayHaveSlip := len(folded) > 4 && !strings.ContainsFunc(folded, isDigit)
	for _, p := range c.pools {
		switch {
		case p.Namespace == namespace:
			return ""
		case p.Namespace == "":
		case fold(p.Namespace) == folded, mayHaveSlip && levenshtein.Distance(fold(p.Namespace), folded, nil) == 1:
			near = p.Namespace
		}
	}
	if near == "" {
		return ""
	}
	return fmt.Sprintf("Namespace %q has no pools, so the claim draws from the global ones. Did you mean %q, which has pools of its own?", namespace, near)
}
