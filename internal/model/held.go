package model

import (
	"net/netip"
	"time"
)

// Held is what a holder remembers of its claim. It is enough to find the claim, and to
// restore it when the store has lost it.
type Held struct {
	ID          ID
	Kind        Kind
	Owner, Name string
	Blocks      []netip.Prefix
	CreatedAt   time.Time
	// AddressSpace, if known, is where to look for a new holder once the pool is gone.
	AddressSpace string
	// Mark, if known, is a point at which the claim held all the blocks.
	Mark Mark
	// Nodes names the node of each of a group's blocks.
	Nodes []string
	// Merging lists the node claims that were imported as this group, until it is next updated.
	Merging []ID
}

// Claim returns as much of the claim as the holder remembers.
func (h *Held) Claim() *Claim {
	return &Claim{ID: h.ID, Spec: Spec{Kind: h.Kind, Owner: h.Owner, Name: h.Name}, Blocks: h.Blocks, Nodes: h.Nodes, MadeBy: MadeByTerraform}
}

// Held returns what the claim's holder would remember.
func (c *Claim) Held() Held {
	return Held{ID: c.ID, Kind: c.Kind, Owner: c.Owner, Name: c.Name, Blocks: c.Blocks, Nodes: c.Nodes, CreatedAt: c.CreatedAt}
}

// WasMergedInto reports whether the holder's node claim has become this group, which has its id but another holder.
func (h *Held) WasMergedInto(stored *Claim) bool {
	return stored != nil && stored.IsGroup() && h.Kind != KindNodeGroup
}

// Check refuses a memory that lacks an id or addresses.
func (h *Held) Check() error {
	if err := CheckBlocks(h.Kind, h.Blocks); err != nil || h.ID.IsZero() || (h.Kind == KindNodeGroup && len(h.Nodes) != len(h.Blocks)) {
		return Invalid("id", "The state of claim %q is incomplete.", h.ID).Advise(ImportAgain).Because(err)
	}
	return nil
}

// Finding is what the store says about a claim that a holder remembers.
type Finding struct {
	Status Status
	// Grant is set unless the claim is lost or taken.
	Grant Grant
	// Trouble explains a lost or taken claim.
	Trouble *Error
}

// Outcome is what became of one claim in a bulk operation.
type Outcome struct {
	Claim Claim
	// Err is nil for success. ErrTouched and ErrHasChild mean that the claim was spared.
	Err error
}

// Held returns what the grant's holder would remember.
func (g *Grant) Held() Held {
	held := g.Claim.Held()
	held.Mark, held.Merging = g.Mark, g.Merging
	return held
}

// MissingFrom returns the remembered blocks that a record, which may be nil, does not have in their place.
func (h *Held) MissingFrom(stored *Claim) (missing []netip.Prefix) {
	switch {
	case stored == nil:
		return h.Blocks
	case h.Kind == KindNodeGroup && stored.Kind.Role() == KindNode:
		has := stored.NodeBlocks()
		for i, block := range h.Blocks {
			if has[h.Nodes[i]] != block {
				missing = append(missing, block)
			}
		}
		return missing
	}
	for i, block := range h.Blocks {
		if i >= len(stored.Blocks) || stored.Blocks[i] != block {
			missing = append(missing, block)
		}
	}
	return missing
}
