package model

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// The defaults of a request.
const (
	DefaultPort    = 6443
	DefaultSetSize = 3
)

// Request asks for a new claim, or says what an existing one should become.
type Request struct {
	Spec
	// Pool is chosen when empty.
	Pool string
	// Asked is the one address, as a /32 or /128, or the one prefix that is wanted.
	Asked netip.Prefix
	// Families is ordered. Sets and prefixes have at most one. Empty means the default, or
	// no change.
	Families []addrs.Family
	// Size is the number of addresses in a set. Zero means the default, or no change.
	Size         int
	PrefixLength int
	// Restore lists addresses that are in use but missing from the store. The claim takes
	// exactly those, in a frozen pool too.
	Restore []netip.Prefix
	// Nodes are a group's names, of which some may be Pinned.
	Nodes  []string
	Pinned map[string]netip.Addr
}

// CheckShape refuses a request whose addresses, families and sizes contradict each other.
func (r *Request) CheckShape() error {
	askedField, familyField := "address", "families"
	if r.Kind == KindPrefix {
		askedField = "cidr"
	}
	if r.Kind == KindPrefix || r.Kind == KindVIPSet || r.Kind == KindNodeGroup {
		familyField = "family"
	}
	family, asked := r.firstFamily(), r.Kind.Format(r.Asked)
	within := r.Within.Set().Of(family)
	switch {
	case len(r.Families) > 1 && familyField == "family":
		return Invalid(familyField, "A %s claim has one family.", r.Kind)
	case len(r.Families) > 2 || (len(r.Families) == 2 && r.Families[0] == r.Families[1]):
		return Invalid(familyField, "Each family may be listed once.")
	case r.Size < 0 || (r.Size > 0 && r.Kind != KindVIPSet) || (r.Contiguous && r.Kind != KindVIPSet):
		return Invalid("size", "Only a vip_set has a size, of at least 1, or can be contiguous.")
	case r.Size > MaxEntries:
		return Errorf(ErrLimit, "The set has %d addresses, and the limit is %d.", r.Size, MaxEntries).At("size")
	case r.Port != 0 && r.Kind != KindVIP:
		return Invalid("port", "Only a vip has a port.")
	case r.PrefixLength != 0 && r.Kind != KindPrefix:
		return Invalid("prefix_length", "Only a prefix has a prefix length.")
	case r.PrefixLength < 0 || r.PrefixLength > family.Bits():
		return Invalid("prefix_length", "The prefix length %d is not between 1 and %d.", r.PrefixLength, family.Bits())
	case r.Kind == KindNodeGroup:
		return cmp.Or(CheckNodes(r.Nodes), r.CheckPins())
	case !r.Asked.IsValid():
		return nil
	case r.Kind == KindVIPSet || (r.Kind != KindPrefix && !r.Asked.IsSingleIP()) || r.Asked != r.Asked.Masked():
		return Invalid(askedField, "A %s claim cannot ask for %s.", r.Kind, r.Asked)
	case addrs.FamilyOf(r.Asked.Addr()) != family:
		return Invalid(askedField, "%s is not in the claim's first family, %s.", asked, family)
	case r.PrefixLength != 0 && r.PrefixLength != r.Asked.Bits():
		return Invalid("prefix_length", "The prefix length %d contradicts %s. Give only one of them.", r.PrefixLength, asked)
	case len(within) > 0 && !within.Covers(netipx.RangeOfPrefix(r.Asked)):
		return Invalid(askedField, "%s is not within %s.", asked, within)
	}
	return nil
}

// firstFamily is the family that the request names or implies, or "" if the pool decides.
func (r *Request) firstFamily() addrs.Family {
	within := r.Within.Set()
	hasIPv4, hasIPv6 := len(within.Of(addrs.IPv4)) > 0, len(within.Of(addrs.IPv6)) > 0
	switch {
	case len(r.Families) > 0:
		return r.Families[0]
	case r.Asked.IsValid():
		return addrs.FamilyOf(r.Asked.Addr())
	case len(r.Pinned) > 0:
		return addrs.FamilyOf(r.Pinned[slices.Min(slices.Collect(maps.Keys(r.Pinned)))])
	case hasIPv4 && !hasIPv6:
		return addrs.IPv4
	case (hasIPv6 && !hasIPv4) || r.PrefixLength > addrs.IPv4.Bits():
		return addrs.IPv6
	}
	return ""
}

// FamiliesIn returns the families that the request takes from one of the pools.
func (r *Request) FamiliesIn(pools ...*Pool) []addrs.Family {
	switch {
	case len(r.Families) > 0:
		return r.Families
	case r.firstFamily() != "":
		return []addrs.Family{r.firstFamily()}
	case slices.ContainsFunc(pools, func(p *Pool) bool { return len(p.Offer(r.Kind).Of(addrs.IPv4)) > 0 }):
		return []addrs.Family{addrs.IPv4}
	}
	return []addrs.Family{addrs.IPv6}
}

// Prepare normalizes and checks the request, before anything is read.
func (r *Request) Prepare() error {
	r.Owner, r.Name, r.Namespace = Normalize(r.Owner), Normalize(r.Name), Normalize(r.Namespace)
	r.Labels, r.Selector = r.Labels.Normalized(), r.Selector.Normalized()
	if r.Kind == KindVIP {
		r.Port = cmp.Or(r.Port, DefaultPort)
	}
	if r.Retain != 0 && r.Name == "" {
		return Invalid("retain", "A claim that is retained needs a name, by which the next one finds it.")
	}
	r.Nodes = slices.SortedFunc(slices.Values(r.Nodes), CompareNatural)
	if r.Pool != "" {
		if err := CheckPoolName("pool", r.Pool); err != nil {
			return err
		}
	}
	return cmp.Or(r.check(), r.CheckShape())
}

// PrepareNew is Prepare for a claim that holds nothing yet.
func (r *Request) PrepareNew() error {
	if len(r.Restore) > 0 {
		if err := CheckBlocks(r.Kind, r.Restore); err != nil {
			return Invalid("address", "These addresses cannot be restored: %v.", err)
		}
		if r.Kind == KindVIPSet {
			r.Size, r.Families = len(r.Restore), FamiliesOf(r.Restore[:1])
		} else {
			r.Asked, r.Families = r.Restore[0], FamiliesOf(r.Restore)
		}
	}
	if r.Kind == KindPrefix && r.PrefixLength == 0 && !r.Asked.IsValid() {
		return Invalid("prefix_length", "A prefix needs a prefix length or a cidr.")
	}
	return r.Prepare()
}

// Wanted returns the blocks that a new claim must start with.
func (r *Request) Wanted() []netip.Prefix {
	if r.Kind == KindNodeGroup {
		var pins []netip.Prefix
		for _, a := range slices.SortedFunc(maps.Values(r.Pinned), netip.Addr.Compare) {
			pins = append(pins, addrs.Host(a))
		}
		return pins
	}
	if len(r.Restore) == 0 && r.Asked.IsValid() {
		return []netip.Prefix{r.Asked}
	}
	return r.Restore
}

// Count is how many blocks the claim should hold, given how many it would by default.
func (r *Request) Count(otherwise int) int {
	if r.Kind == KindVIPSet {
		return cmp.Or(r.Size, otherwise)
	}
	return cmp.Or(len(r.Families), otherwise)
}

// FamiliesOf returns the family of each block.
func FamiliesOf(blocks []netip.Prefix) []addrs.Family {
	families := make([]addrs.Family, len(blocks))
	for i, block := range blocks {
		families[i] = addrs.FamilyOf(block.Addr())
	}
	return families
}

// CheckSameAs refuses a repeated request that the existing claim does not answer.
func (r *Request) CheckSameAs(c *Claim) error {
	families := FamiliesOf(c.Blocks)
	if c.Kind == KindVIPSet {
		families = families[:1]
	}
	wanted := r.Wanted()
	for _, check := range []struct {
		what    string
		differs bool
	}{
		{"pool", r.Pool != "" && r.Pool != c.ID.pool},
		{"address", len(wanted) > len(c.Blocks) || !slices.Equal(wanted, c.Blocks[:min(len(wanted), len(c.Blocks))])},
		{"family", (len(r.Families) > 0 && !slices.Equal(r.Families, families)) || !slices.Contains([]addrs.Family{"", families[0]}, r.firstFamily())},
		{"size", r.Size != 0 && r.Size != len(c.Blocks)},
		{"prefix length", r.PrefixLength != 0 && r.PrefixLength != c.Blocks[0].Bits()},
		{"contiguous", r.Contiguous != c.Contiguous},
		{"port", r.Port != c.Port},
		{"namespace", r.Namespace != c.Namespace},
		{"pool selector", !maps.Equal(r.Selector, c.Selector)},
		{"within", !r.Within.SameAddresses(c.Within)},
	} {
		if check.differs {
			return Errorf(ErrDiffers, "The %s holds %s, and differs from this request in: %s.\n"+
				"Repeat the first request, choose another name, or release that claim first.",
				c.Describe(), JoinFew(c.Addresses(), ", "), check.what).HeldBy(c)
		}
	}
	return nil
}
