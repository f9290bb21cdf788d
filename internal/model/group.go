package model

import (
	"cmp"
	"iter"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
)

const (
	// RemovedNodeGrace is how long the address of a node that left its group is kept for that
	// node, since its machine may be destroyed only afterwards.
	RemovedNodeGrace = time.Hour
	// MaxNodeNameBytes bounds the names of a group's nodes together.
	MaxNodeNameBytes = 64 << 10
)

// RemovedNode is a node that left its group a moment ago.
type RemovedNode struct {
	Name  string       `json:"name"`
	Block netip.Prefix `json:"address"`
	Until time.Time    `json:"until"`
}

// IsGroup reports whether the claim is the record of a node group.
func (c *Claim) IsGroup() bool { return c.Kind == KindNodeGroup }

// Members yields the claim as users see it: itself, or a node claim for each node of a group.
// A nil claim has none.
func (c *Claim) Members() iter.Seq[*Claim] {
	return func(yield func(*Claim) bool) {
		if c == nil {
			return
		}
		if !c.IsGroup() {
			yield(c)
			return
		}
		for i, name := range c.Nodes {
			member := *c
			member.Kind, member.Name, member.Group, member.Blocks = KindNode, name, cmp.Or(c.Name, c.ID.String()), c.Blocks[i:i+1:i+1]
			if member.Nodes, member.Staged, member.Removed = nil, nil, nil; !yield(&member) {
				return
			}
		}
	}
}

// MemberAt returns the member that holds a part of the block, or else the claim itself.
func (c *Claim) MemberAt(block netip.Prefix) *Claim {
	for member := range c.Members() {
		if slices.ContainsFunc(member.Blocks, block.Overlaps) {
			return member
		}
	}
	return c
}

// Flatten returns the members of the claims. It may reuse the slice.
func Flatten(claims []Claim) []Claim {
	if !slices.ContainsFunc(claims, func(c Claim) bool { return c.IsGroup() }) {
		return claims
	}
	var members []Claim
	for i := range claims {
		for member := range claims[i].Members() {
			members = append(members, *member)
		}
	}
	return members
}

// NodeBlocks maps each node of a group, or the name of a node claim, to its address.
func (c *Claim) NodeBlocks() map[string]netip.Prefix {
	blocks := make(map[string]netip.Prefix, len(c.Nodes))
	for member := range c.Members() {
		blocks[member.Name] = member.Blocks[0]
	}
	return blocks
}

// CheckNodes refuses names that repeat, are empty or are past a limit.
func CheckNodes(nodes []string) error {
	if err := CheckEntries("nodes", len(nodes)); err != nil {
		return err
	}
	size, seen := 0, make(map[string]bool, len(nodes))
	for _, name := range nodes {
		switch err := CheckText("nodes", name); {
		case err != nil:
			return err
		case name == "":
			return Invalid("nodes", "A node has an empty name.")
		case seen[name]:
			return Invalid("nodes", "Node %q is listed twice.", name)
		}
		seen[name], size = true, size+len(name)
	}
	if size > MaxNodeNameBytes {
		return Errorf(ErrLimit, "The names of the nodes take %d bytes, and the limit is %d.", size, MaxNodeNameBytes).At("nodes")
	}
	return nil
}

// CheckPins refuses pins that name no node, share an address, or contradict the request.
func (r *Request) CheckPins() error {
	family, pinnedBy := r.firstFamily(), map[netip.Addr]string{}
	within := r.Within.Set().Of(family)
	for _, name := range slices.Sorted(maps.Keys(r.Pinned)) {
		switch a := r.Pinned[name]; {
		case !slices.Contains(r.Nodes, name):
			return Invalid("pinned", "%q is pinned, but is not one of the nodes.", name)
		case pinnedBy[a] != "":
			return Invalid("pinned", "Nodes %q and %q are both pinned to %s.", pinnedBy[a], name, a)
		case addrs.FamilyOf(a) != family:
			return Invalid("pinned", "Node %q is pinned to %s, and the group is %s. Dual stack is two groups.", name, a, family.Title())
		case len(within) > 0 && !within.Covers(addrs.One(a)):
			return Invalid("pinned", "Node %q is pinned to %s, which is not within %s.", name, a, within)
		default:
			pinnedBy[a] = name
		}
	}
	return nil
}

// CompareNatural orders names as people count: worker-2 before worker-10.
func CompareNatural(a, b string) int {
	for x, y := a, b; x != "" && y != ""; {
		p, q := leadingPart(x), leadingPart(y)
		x, y = x[len(p):], y[len(q):]
		order := strings.Compare(p, q)
		if isDigit(rune(p[0])) && isDigit(rune(q[0])) {
			p, q = strings.TrimLeft(p, "0"), strings.TrimLeft(q, "0")
			order = cmp.Or(len(p)-len(q), strings.Compare(p, q))
		}
		if order != 0 {
			return order
		}
		if x == "" || y == "" {
			return cmp.Or(len(x)-len(y), strings.Compare(a, b))
		}
	}
	return strings.Compare(a, b)
}

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// leadingPart returns the digits, or the other characters, that a name starts with.
func leadingPart(name string) string {
	if end := strings.IndexFunc(name, func(r rune) bool { return isDigit(r) != isDigit(rune(name[0])) }); end > 0 {
		return name[:end]
	}
	return name
}

// Keeping returns a copy of the claim with only some of its blocks, and their nodes.
func (c *Claim) Keeping(keep func(netip.Prefix) bool) *Claim {
	rest := *c
	rest.Blocks, rest.Nodes, rest.Staged = []netip.Prefix{}, nil, nil
	for i, block := range c.Blocks {
		if !keep(block) {
			continue
		}
		if rest.Blocks = append(rest.Blocks, block); c.IsGroup() {
			rest.Nodes = append(rest.Nodes, c.Nodes[i])
		}
	}
	for _, block := range c.Staged {
		if keep(block) {
			rest.Staged = append(rest.Staged, block)
		}
	}
	return &rest
}
