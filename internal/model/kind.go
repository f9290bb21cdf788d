package model

import (
	"net/netip"
	"slices"
	"strings"
)

// Kind is what a claim is for. A pool's roles are the kinds that it serves.
type Kind string

// The kinds of claim.
const (
	KindNode   Kind = "node"
	KindVIP    Kind = "vip"
	KindVIPSet Kind = "vip_set"
	KindPrefix Kind = "prefix"
	// KindNodeGroup is one record for many nodes. Users see its Members.
	KindNodeGroup Kind = "node_group"
)

// Role is the role that a pool needs to serve the kind.
func (k Kind) Role() Kind {
	if k == KindNodeGroup {
		return KindNode
	}
	return k
}

// Kinds lists every role.
var Kinds = []Kind{KindNode, KindVIP, KindVIPSet, KindPrefix}

// ParseKind reads a kind in either letter case, with - for _.
func ParseKind(text string) (Kind, error) {
	kind := Kind(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "-", "_"))
	return kind, kind.check("kind")
}

func (k Kind) check(field string) error {
	if !slices.Contains(Kinds, k) {
		return Invalid(field, "%.100q is not a kind of claim: use node, vip, vip_set or prefix.", string(k))
	}
	return nil
}

// Format writes a block as users of the kind expect it: a CIDR, or a bare address.
func (k Kind) Format(block netip.Prefix) string {
	if k == KindPrefix {
		return block.String()
	}
	return block.Addr().String()
}
