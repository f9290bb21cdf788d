// Package model holds pools, claims and requests, and the rules about them that need no store.
package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// UnknownOwner is the owner of a claim that a repair made.
const UnknownOwner = "(unknown)"

// Maker is the interface that a claim belongs to.
type Maker string

// The makers. A Terraform update makes any claim Terraform's.
const (
	MadeByTerraform  Maker = "terraform"
	MadeByCommand    Maker = "command"
	MadeByController Maker = "controller"
	// MadeByAdoption records an address that was in use before, until its holder takes it over.
	MadeByAdoption Maker = "adopt"
	// MadeByRepair stands in for a record that was lost, and keeps its addresses held.
	MadeByRepair Maker = "repair"
)

// Status is what a refresh found.
type Status string

// The statuses. Pools are held, lost or taken.
const (
	StatusHeld     Status = "held"
	StatusExpiring Status = "expiring"
	StatusExpired  Status = "expired"
	StatusLost     Status = "lost"
	StatusTaken    Status = "taken"
	StatusRetained Status = "retained"
	// StatusImported is that of a claim that something else made, until an update makes it Terraform's.
	StatusImported Status = "imported"
	// StatusMerging is that of node claims that were imported as a group, until their next update.
	StatusMerging Status = "merging"
)

// Spec holds the arguments that a claim stores. All but Kind can change in place.
type Spec struct {
	Kind       Kind         `json:"kind"`
	Owner      string       `json:"owner"`
	Name       string       `json:"name,omitzero"`
	Labels     Labels       `json:"labels,omitzero"`
	Selector   Labels       `json:"pool_selector,omitzero"`
	Namespace  string       `json:"namespace,omitzero"`
	Within     addrs.Ranges `json:"within,omitzero"`
	TTL        Duration     `json:"ttl,omitzero"`
	Port       uint16       `json:"port,omitzero"`
	Contiguous bool         `json:"contiguous,omitzero"`
	// Retain is how long the addresses are kept for the same name after the holder's release.
	Retain Duration `json:"retain,omitzero"`
}

func (s *Spec) check() error {
	return cmp.Or(
		s.Kind.Role().check("kind"),
		CheckOwner(s.Owner),
		CheckText("name", s.Name),
		s.Labels.Check("labels"),
		s.Selector.Check("pool_selector"),
		CheckText("namespace", s.Namespace),
		CheckEntries("within", len(s.Within)),
		s.TTL.CheckWholeSeconds("ttl"),
		s.Retain.CheckWholeSeconds("retain"),
	)
}

// Claim is addresses of one pool in the hands of one owner. The stored claim is the source
// of truth; everything else in a ledger derives from it.
type Claim struct {
	ID ID `json:"id"`
	Spec
	// Blocks are in the order claimed. A single address is a /32 or /128.
	Blocks    []netip.Prefix `json:"addresses"`
	MadeBy    Maker          `json:"made_by"`
	CreatedAt time.Time      `json:"created_at"`
	// TouchedAt and Revision move whenever the holder shows that it is alive.
	TouchedAt time.Time `json:"touched_at"`
	Revision  uint64    `json:"revision"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// ConfirmedIn is the Unix time at which the last recovery began in which the holder showed itself.
	ConfirmedIn int64 `json:"confirmed_in,omitzero"`
	// Children names the pools that lie in a prefix.
	Children []string `json:"children,omitempty"`

	// Nodes names the node of each of a group's Blocks, in natural order.
	Nodes  []string     `json:"nodes,omitempty"`
	Family addrs.Family `json:"family,omitzero"`
	// Staged is what a group holds for a change that takes several transactions.
	Staged  []netip.Prefix `json:"staged,omitempty"`
	Removed []RemovedNode  `json:"removed,omitempty"`
	// Group is set only in one of a group's Members: it is the group's name, or else its id.
	Group string `json:"-"`

	RetainedUntil time.Time `json:"retained_until,omitzero"`
	// Superseded is set on a vacant claim whose name the command has given to a newer one.
	Superseded bool     `json:"superseded,omitzero"`
	Binding    *Binding `json:"binding,omitzero"`
	Unknown    Unknown  `json:"-"`
}

// Addresses returns each block as Kind.Format writes it.
func (c *Claim) Addresses() []string {
	texts := make([]string, len(c.Blocks))
	for i, block := range c.Blocks {
		texts[i] = c.Kind.Format(block)
	}
	return texts
}

// Describe names the claim and its holder in a sentence.
func (c *Claim) Describe() string {
	switch {
	case c.Owner == "":
		return fmt.Sprintf("claim %s, whose record is missing", c.ID)
	case c.MadeBy == MadeByRepair:
		return fmt.Sprintf("claim %s, whose record was lost", c.ID)
	case c.IsRetained():
		live := *c
		live.RetainedUntil = time.Time{}
		return fmt.Sprintf("%s, retained until %s", live.Describe(), c.RetainedUntil.Format(time.RFC3339))
	case c.Group != "":
		return fmt.Sprintf("node %q of group %q (%s) of owner %q", c.Name, c.Group, c.ID, c.Owner)
	case c.Name == "":
		return fmt.Sprintf("%s claim %s of owner %q", c.Kind, c.ID, c.Owner)
	}
	return fmt.Sprintf("%s claim %q (%s) of owner %q", c.Kind, c.Name, c.ID, c.Owner)
}

// CompareAddresses orders claims by their first address.
func CompareAddresses(a, b *Claim) int {
	x, y := a.firstBlock(), b.firstBlock()
	return cmp.Or(x.Addr().Compare(y.Addr()), x.Bits()-y.Bits(), cmp.Compare(a.ID.pool, b.ID.pool))
}

// Grant is a claim with the pool that its facts come from.
type Grant struct {
	Claim
	Pool *Pool
	// Mark is a point at which the claim was so.
	Mark Mark
	// Merging is as in Held.
	Merging []ID
	// Warning, if set, is something about the request that its author should look at.
	Warning string
}

// Endpoint is a VIP's host:port, with IPv6 in brackets, and its URL.
func Endpoint(a netip.Addr, port uint16) (endpoint, url string) {
	endpoint = netip.AddrPortFrom(a, port).String()
	return endpoint, "https://" + endpoint
}

// Size is the number of addresses that the claim holds.
func (c *Claim) Size() addrs.Count {
	if c.Kind == KindPrefix && len(c.Blocks) > 0 {
		return addrs.Size(netipx.RangeOfPrefix(c.Blocks[0]))
	}
	return addrs.CountOf(uint64(len(c.Blocks) + len(c.Staged)))
}

// CheckContiguous refuses a contiguous set that has a gap.
func (c *Claim) CheckContiguous() error {
	for i := 1; c.Contiguous && i < len(c.Blocks); i++ {
		if before, after := c.Blocks[i-1].Addr(), c.Blocks[i].Addr(); before.Next() != after {
			return Invalid("contiguous", "The set is not contiguous: %s follows %s.", after, before).Advise(DropContiguous)
		}
	}
	return nil
}

// HasCommandName reports whether the command finds the claim by this owner, kind and name.
func (c *Claim) HasCommandName(spec *Spec) bool {
	return c.IsFoundByName() && c.Owner == spec.Owner && c.Kind == spec.Kind && c.Name == spec.Name
}

func (c *Claim) firstBlock() (first netip.Prefix) {
	if len(c.Blocks) > 0 {
		first = c.Blocks[0]
	}
	return first
}

// AllBlocks returns all that the claim holds, staged addresses too.
func (c *Claim) AllBlocks() []netip.Prefix { return append(slices.Clip(c.Blocks), c.Staged...) }

// IsFoundByName reports whether the claim is the only one of its owner, kind and name that the command may find.
func (c *Claim) IsFoundByName() bool {
	return (c.MadeBy == MadeByCommand || c.MadeBy == MadeByAdoption) && c.Name != "" && !c.Superseded
}

// IsRetained reports whether the holder has released the claim, and its addresses wait for the same name.
func (c *Claim) IsRetained() bool { return !c.RetainedUntil.IsZero() }

// HasLapsed reports whether the claim was retained, and that time is up.
func (c *Claim) HasLapsed(now time.Time) bool { return c.IsRetained() && now.After(c.RetainedUntil) }

// IsVacant reports whether a new claim of the same owner, kind and name may take this one over.
func (c *Claim) IsVacant() bool { return c.IsRetained() || c.MadeBy == MadeByAdoption }

// Share returns what the claim counts towards its owner's quotas. A nil claim counts nothing.
func (c *Claim) Share() Share {
	if c == nil {
		return Share{}
	}
	return Share{Owner: c.Owner, Addresses: c.Size()}
}

// Unknown holds the stored fields that a later release wrote, so that they are written back.
type Unknown map[string]json.RawMessage
