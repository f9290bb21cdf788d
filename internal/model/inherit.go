package model

import (
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Inherit returns the blocks of a vacant claim that the request keeps, or why it does not fit.
// A retained claim may have more than is wanted; an adopted one is in use, and must fit whole.
func (r *Request) Inherit(vacant *Claim, pool *Pool) (kept []netip.Prefix, misfit string) {
	if r.Pool != "" && r.Pool != pool.Name {
		return nil, fmt.Sprintf("it is in pool %q", pool.Name)
	}
	// Its pool need not be one that would be chosen today.
	named := *r
	named.Pool = pool.Name
	if m := pool.mismatch(&named); m != noMismatch {
		return nil, fmt.Sprintf("pool %q cannot serve the request: %s", pool.Name, m.explain(pool, r))
	}
	kept = r.keptOf(vacant)
	if len(kept) == 0 || (len(kept) < len(vacant.Blocks) && !vacant.IsRetained()) {
		return nil, "the request is for other families, or for fewer addresses"
	}
	for _, block := range kept {
		if !pool.Allowed(&r.Spec, addrs.FamilyOf(block.Addr())).Covers(netipx.RangeOfPrefix(block)) {
			return nil, fmt.Sprintf("%s is not offered, or not within the request's ranges", r.Kind.Format(block))
		}
	}
	wanted := r.Wanted()
	switch {
	case !slices.Equal(wanted, kept[:min(len(wanted), len(kept))]):
		return nil, "the request asks for " + r.Kind.Format(wanted[0])
	case r.PrefixLength != 0 && r.PrefixLength != kept[0].Bits():
		return nil, fmt.Sprintf("the request is for a /%d", r.PrefixLength)
	case (&Claim{Spec: r.Spec, Blocks: kept}).CheckContiguous() != nil:
		return nil, "its addresses are not in a row"
	}
	return kept, ""
}

// keptOf returns a claim's blocks in the request's order, as far as they answer it.
func (r *Request) keptOf(c *Claim) (kept []netip.Prefix) {
	families := r.Families
	if len(families) == 0 {
		families = FamiliesOf(c.Blocks[:1])
		if first := r.firstFamily(); first != "" {
			families[0] = first
		}
		if r.Kind != KindVIPSet && len(c.Blocks) == 2 && !c.IsRetained() {
			families = append(families, addrs.Families[1-families[0].Index()])
		}
	}
	for _, family := range families {
		before := len(kept)
		for _, block := range c.Blocks {
			if addrs.FamilyOf(block.Addr()) == family {
				kept = append(kept, block)
			}
		}
		if len(kept) == before {
			break
		}
	}
	if r.Kind == KindVIPSet {
		kept = kept[:min(len(kept), r.Count(DefaultSetSize))]
	}
	return kept
}

// Misfit says why the request cannot take a vacant claim over, or is empty. A group takes a
// retained one node by node, so that fits if any node does.
func (r *Request) Misfit(vacant *Claim, pool *Pool) (misfit string) {
	if r.Kind != KindNodeGroup {
		_, misfit = r.Inherit(vacant, pool)
		return misfit
	}
	misfit = "it has none of the nodes"
	for member := range vacant.Members() {
		if slices.Contains(r.Nodes, member.Name) {
			if misfit = r.NodeMisfit(member, pool); misfit == "" {
				break
			}
		}
	}
	return misfit
}

// NodeMisfit says why the group's node of that name cannot have a vacant node's address, or is empty.
func (r *Request) NodeMisfit(vacant *Claim, pool *Pool) string {
	node := Request{Spec: r.Spec, Pool: r.Pool, Families: r.FamiliesIn(pool)}
	if a, isPinned := r.Pinned[vacant.Name]; isPinned {
		node.Asked = addrs.Host(a)
	}
	node.Kind = KindNode
	_, misfit := node.Inherit(vacant, pool)
	return misfit
}
