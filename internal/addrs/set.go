package addrs

import (
	"net/netip"
	"sort"
	"strings"

	"go4.org/netipx"
)

// Set is a set of addresses: sorted ranges that neither overlap nor touch. Treat it as
// immutable. Unlike netipx.IPSet, it can be searched and cut without a copy of the whole.
type Set []netipx.IPRange

// NewSet returns the union of valid ranges.
func NewSet(ranges ...netipx.IPRange) Set { return subtract(ranges, nil) }

// SetOfPrefixes returns the union of valid prefixes.
func SetOfPrefixes(prefixes ...netip.Prefix) Set {
	ranges := make([]netipx.IPRange, len(prefixes))
	for i, p := range prefixes {
		ranges[i] = netipx.RangeOfPrefix(p)
	}
	return NewSet(ranges...)
}

// Minus returns the addresses of s that are not in other.
func (s Set) Minus(other Set) Set { return subtract(s, other) }

func subtract(ranges, without []netipx.IPRange) Set {
	var builder netipx.IPSetBuilder
	for _, r := range ranges {
		builder.AddRange(r)
	}
	for _, r := range without {
		builder.RemoveRange(r)
	}
	set, _ := builder.IPSet() // fails only for invalid ranges, which it leaves out
	return set.Ranges()
}

// Intersect returns the addresses in both sets.
func (s Set) Intersect(other Set) Set {
	var both Set
	for _, r := range other {
		both = append(both, s.Clip(r)...)
	}
	return both
}

// Clip returns the addresses of s that lie in r.
func (s Set) Clip(r netipx.IPRange) Set {
	var clipped Set
	for _, own := range s[s.search(r.From()):] {
		if r.To().Less(own.From()) {
			break
		}
		clipped = append(clipped, Overlap(own, r))
	}
	return clipped
}

// Of returns the addresses of one family.
func (s Set) Of(f Family) Set {
	split := s.search(netip.IPv6Unspecified())
	if f == IPv4 {
		return s[:split:split]
	}
	return s[split:]
}

// Covers reports whether all of r is in s.
func (s Set) Covers(r netipx.IPRange) bool {
	i := s.search(r.From())
	return i < len(s) && s[i].Contains(r.From()) && s[i].Contains(r.To())
}

// Size is the number of addresses in s.
func (s Set) Size() Count {
	var size Count
	for _, r := range s {
		size = size.Add(Size(r))
	}
	return size
}

// String lists the first few ranges, for messages.
func (s Set) String() string {
	const shown = 4
	var texts []string
	for _, r := range s[:min(len(s), shown)] {
		texts = append(texts, FormatRange(r))
	}
	if len(s) > shown {
		texts = append(texts, "…")
	}
	return strings.Join(texts, ", ")
}

// search returns the index of the first range that ends at or after a.
func (s Set) search(a netip.Addr) int {
	return sort.Search(len(s), func(i int) bool { return !s[i].To().Less(a) })
}

// Overlap returns what two overlapping ranges share.
func Overlap(a, b netipx.IPRange) netipx.IPRange {
	from, to := a.From(), a.To()
	if from.Less(b.From()) {
		from = b.From()
	}
	if b.To().Less(to) {
		to = b.To()
	}
	return netipx.IPRangeFrom(from, to)
}

// Ranges returns the set as a list of first-last ranges.
func (s Set) Ranges() Ranges {
	ranges := make(Ranges, len(s))
	for i, r := range s {
		ranges[i].Range = r
	}
	return ranges
}
