package addrs

import (
	"iter"
	"net/netip"

	"go4.org/netipx"
)

// FirstBlock returns the lowest aligned prefix of the given length that lies in r.
func FirstBlock(r netipx.IPRange, length int) (netip.Prefix, bool) {
	block := netip.PrefixFrom(r.From(), length).Masked()
	if !block.IsValid() {
		return netip.Prefix{}, false
	}
	if block.Addr() != r.From() {
		block = netip.PrefixFrom(netipx.PrefixLastIP(block).Next(), length)
	}
	return block, block.IsValid() && !r.To().Less(netipx.PrefixLastIP(block))
}

// WidestBlock returns the host bits of the largest aligned prefix that lies in r.
func WidestBlock(r netipx.IPRange) int {
	hostBits := Size(r).bitLen() - 1
	if _, fits := FirstBlock(r, r.From().BitLen()-hostBits); fits {
		return hostBits
	}
	// Any range of 2^n addresses holds an aligned block of half that.
	return hostBits - 1
}

// WithoutOctetEdges yields the parts of r that are left without the IPv4 addresses
// ending in .0 or .255. An IPv6 range is yielded whole.
func WithoutOctetEdges(r netipx.IPRange) iter.Seq[netipx.IPRange] {
	return func(yield func(netipx.IPRange) bool) {
		if !r.From().Is4() {
			yield(r)
			return
		}
		for from := r.From(); from.IsValid() && !r.To().Less(from); {
			octet := netipx.RangeOfPrefix(netip.PrefixFrom(from, 24).Masked())
			inner := netipx.IPRangeFrom(octet.From().Next(), octet.To().Prev())
			if inner.Overlaps(r) && !yield(Overlap(inner, r)) {
				return
			}
			from = octet.To().Next()
		}
	}
}

// Reserved returns the addresses of a subnet that no host can use: the network and
// broadcast address, or the first one in IPv6. Point-to-point and host subnets have none.
func Reserved(subnet netip.Prefix) []netipx.IPRange {
	switch {
	case subnet.Addr().BitLen()-subnet.Bits() < 2:
		return nil
	case subnet.Addr().Is4():
		return []netipx.IPRange{One(subnet.Addr()), One(netipx.PrefixLastIP(subnet))}
	}
	return []netipx.IPRange{One(subnet.Addr())}
}
