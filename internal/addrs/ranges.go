package addrs

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"
)

// Entry is one item of a list of ranges. It remembers that it was written as a CIDR,
// because a CIDR also names a subnet.
type Entry struct {
	Range  netipx.IPRange
	IsCIDR bool
}

func (e Entry) String() string {
	if p, ok := e.Range.Prefix(); ok && e.IsCIDR {
		return p.String()
	}
	return FormatRange(e.Range)
}

// MarshalText writes the canonical spelling.
func (e Entry) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads one entry.
func (e *Entry) UnmarshalText(text []byte) (err error) {
	*e, err = naming(string(text), parseEntry)
	return err
}

// Ranges is a list of entries in the order written. They may repeat and overlap.
type Ranges []Entry

// ParseRanges reads CIDRs, first-last ranges and single addresses. A text may hold
// several, parted by commas or line breaks, or none.
func ParseRanges(texts ...string) (Ranges, error) {
	var ranges Ranges
	for _, text := range texts {
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
			if trim(field) == "" {
				continue
			}
			entry, err := naming(field, parseEntry)
			if err != nil {
				return nil, err
			}
			ranges = append(ranges, entry)
		}
	}
	return ranges, nil
}

// Set returns the addresses that the entries cover.
func (rs Ranges) Set() Set {
	plain := make([]netipx.IPRange, len(rs))
	for i, e := range rs {
		plain[i] = e.Range
	}
	return NewSet(plain...)
}

// Strings returns the canonical spelling of each entry.
func (rs Ranges) Strings() []string {
	texts := make([]string, len(rs))
	for i, e := range rs {
		texts[i] = e.String()
	}
	return texts
}

// WidestCIDRs returns, in address order, the CIDR entries that lie in no other.
func (rs Ranges) WidestCIDRs() []netip.Prefix {
	var cidrs []netip.Prefix
	for _, e := range rs {
		if p, ok := e.Range.Prefix(); ok && e.IsCIDR {
			cidrs = append(cidrs, p)
		}
	}
	slices.SortFunc(cidrs, func(a, b netip.Prefix) int {
		return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits())
	})
	var widest []netip.Prefix
	for _, p := range cidrs {
		if len(widest) == 0 || !widest[len(widest)-1].Contains(p.Addr()) {
			widest = append(widest, p)
		}
	}
	return widest
}

// SameAddresses reports whether both lists cover the same addresses.
func (rs Ranges) SameAddresses(other Ranges) bool { return slices.Equal(rs.Set(), other.Set()) }

// Equivalent reports whether both lists cover the same addresses and name the same subnets.
func (rs Ranges) Equivalent(other Ranges) bool {
	return rs.SameAddresses(other) && slices.Equal(rs.WidestCIDRs(), other.WidestCIDRs())
}

// One is the range of a single address.
func One(a netip.Addr) netipx.IPRange { return netipx.IPRangeFrom(a, a) }

// Host is the /32 or /128 of an address.
func Host(a netip.Addr) netip.Prefix { return netip.PrefixFrom(a, a.BitLen()) }

// FormatRange writes first-last, or the bare address of a range of one.
func FormatRange(r netipx.IPRange) string {
	if r.From() == r.To() {
		return r.From().String()
	}
	return r.String()
}
