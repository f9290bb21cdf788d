package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/store"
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
		return invalid(field, "%.100q is not a kind of claim: use node, vip, vip_set or prefix.", string(k))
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
	return firstError(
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

// Status is held, expiring or expired. The store's clock has whole seconds, so a lease
// runs to the end of its last one and never expires early.
func (c *Claim) Status(now time.Time) Status {
	switch {
	case c.ExpiresAt.IsZero():
		return StatusHeld
	case now.After(c.ExpiresAt):
		return StatusExpired
	case now.Sub(c.TouchedAt) > c.ExpiresAt.Sub(c.TouchedAt)/2:
		return StatusExpiring
	}
	return StatusHeld
}

// Describe names the claim and its holder in a sentence.
func (c *Claim) Describe() string {
	switch {
	case c.Owner == "":
		return fmt.Sprintf("claim %s, whose record is missing (see `ipam check`)", c.ID)
	case c.Name == "":
		return fmt.Sprintf("%s claim %s of owner %q", c.Kind, c.ID, c.Owner)
	}
	return fmt.Sprintf("%s claim %q (%s) of owner %q", c.Kind, c.Name, c.ID, c.Owner)
}

// touch records a sign of life, and starts the lease again.
func (c *Claim) touch(now time.Time) {
	c.TouchedAt, c.ExpiresAt = now, time.Time{}
	c.Revision++
	if c.TTL != 0 {
		c.ExpiresAt = now.Add(time.Duration(c.TTL))
	}
}

func (c *Claim) untouchedSince(judged *Claim) bool {
	return c.Revision == judged.Revision && c.TouchedAt.Equal(judged.TouchedAt) && c.MadeBy == judged.MadeBy
}

func compareAddresses(a, b *Claim) int {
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
	// Version, if set, is that of a refresh which found exactly this. It spares Release a read.
	Version Version
}

// Version identifies the stored value of a claim.
type Version = store.Version

// claim returns as much of the claim as the holder remembers.
func (h *Held) claim() *Claim {
	return &Claim{ID: h.ID, Spec: Spec{Kind: h.Kind, Owner: h.Owner, Name: h.Name}, Blocks: h.Blocks, MadeBy: MadeByTerraform}
}

// Held returns what the claim's holder would remember.
func (c *Claim) Held() Held {
	return Held{ID: c.ID, Kind: c.Kind, Owner: c.Owner, Name: c.Name, Blocks: c.Blocks, CreatedAt: c.CreatedAt}
}

// size is the number of addresses that the claim holds.
func (c *Claim) size() addrs.Count {
	if c.Kind == KindPrefix {
		return addrs.Size(netipx.RangeOfPrefix(c.Blocks[0]))
	}
	return addrs.CountOf(uint64(len(c.Blocks)))
}
