// Package model holds pools, claims and requests, and the rules about them that need no store.
package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// Kind is what a claim is for. A pool's roles are the kinds that it serves.
type Kind string

// The kinds of claim.
const (
	KindNode   Kind = "node"
	KindVIP    Kind = "vip"
	KindVIPSet Kind = "vip_set"
	KindPrefix Kind = "prefix"
)

// Kinds lists every kind.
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

// Maker is the interface that a claim belongs to.
type Maker string

// The makers. A Terraform update makes any claim Terraform's.
const (
	MadeByTerraform Maker = "terraform"
	MadeByCommand   Maker = "command"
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
}

func (s *Spec) check() error {
	return cmp.Or(
		s.Kind.check("kind"),
		CheckOwner(s.Owner),
		CheckText("name", s.Name),
		s.Labels.Check("labels"),
		s.Selector.Check("pool_selector"),
		CheckText("namespace", s.Namespace),
		CheckEntries("within", len(s.Within)),
		s.TTL.CheckWholeSeconds("ttl"),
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
	// Children names the pools that lie in a prefix.
	Children []string `json:"children,omitempty"`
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
	case c.Name == "":
		return fmt.Sprintf("%s claim %s of owner %q", c.Kind, c.ID, c.Owner)
	}
	return fmt.Sprintf("%s claim %q (%s) of owner %q", c.Kind, c.Name, c.ID, c.Owner)
}

// CompareAddresses orders claims by their first address.
func CompareAddresses(a, b *Claim) int {
	return cmp.Or(a.Blocks[0].Addr().Compare(b.Blocks[0].Addr()), a.Blocks[0].Bits()-b.Blocks[0].Bits(), cmp.Compare(a.ID.pool, b.ID.pool))
}

// Grant is a claim with the pool that its facts come from.
type Grant struct {
	Claim
	Pool *Pool
}

// Endpoint is a VIP's host:port, with IPv6 in brackets, and its URL.
func Endpoint(a netip.Addr, port uint16) (endpoint, url string) {
	endpoint = netip.AddrPortFrom(a, port).String()
	return endpoint, "https://" + endpoint
}

// Size is the number of addresses that the claim holds.
func (c *Claim) Size() addrs.Count {
	if c.Kind == KindPrefix {
		return addrs.Size(netipx.RangeOfPrefix(c.Blocks[0]))
	}
	return addrs.CountOf(uint64(len(c.Blocks)))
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

// CheckStored refuses a record that no release could have written.
func (c *Claim) CheckStored() error {
	if c.ID.IsZero() || c.TouchedAt.IsZero() || (c.MadeBy != MadeByTerraform && c.MadeBy != MadeByCommand) {
		return errors.New("it lacks an id, a time or a maker")
	}
	if (c.TTL == 0) != c.ExpiresAt.IsZero() {
		return errors.New("it has only half of a lease")
	}
	for _, at := range []time.Time{c.CreatedAt, c.TouchedAt, c.ExpiresAt} {
		// Package time reads some offsets that it refuses to write.
		if _, offset := at.Zone(); max(offset, -offset) >= int(day/time.Second) {
			return errors.New("it has a time in no time zone")
		}
	}
	return cmp.Or(c.check(), CheckBlocks(c.Kind, c.Blocks))
}

// CheckBlocks refuses addresses that no claim of the kind could hold.
func CheckBlocks(kind Kind, blocks []netip.Prefix) error {
	most := 2
	switch kind {
	case KindPrefix:
		most = 1
	case KindVIPSet:
		most = MaxEntries
	default:
	}
	if len(blocks) == 0 || len(blocks) > most {
		return fmt.Errorf("a %s claim cannot hold %d addresses", kind, len(blocks))
	}
	for i, block := range blocks {
		if !block.IsValid() || block != block.Masked() || (kind != KindPrefix && !block.IsSingleIP()) {
			return fmt.Errorf("a %s claim cannot hold %s", kind, block)
		}
		sameFamily := block.Addr().Is4() == blocks[0].Addr().Is4()
		if i > 0 && (sameFamily != (kind == KindVIPSet) || slices.Contains(blocks[:i], block)) {
			return fmt.Errorf("a %s claim cannot hold both %s and %s", kind, kind.Format(blocks[0]), kind.Format(block))
		}
	}
	return nil
}

// HasCommandName reports whether the command finds the claim by this owner, kind and name.
func (c *Claim) HasCommandName(spec *Spec) bool {
	return c.MadeBy == MadeByCommand && c.Owner == spec.Owner && c.Kind == spec.Kind && c.Name == spec.Name
}
