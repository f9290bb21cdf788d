package addrs

import (
	"encoding/binary"
	"fmt"
	"math/big"
	"math/bits"
	"net/netip"

	"go4.org/netipx"
)

// Count is an exact number of addresses. It has a third word because IPv6 alone has 2^128.
// Counts compare with ==, and their arithmetic does not allocate.
type Count struct{ top, high, low uint64 }

// CountOf returns n as a Count.
func CountOf(n uint64) Count { return Count{low: n} }

// CountFromWords is the inverse of Count.Words.
func CountFromWords(w [3]uint64) Count { return Count{w[0], w[1], w[2]} }

// Words returns the count's digits in base 2^64, most significant first.
func (c Count) Words() [3]uint64 { return [3]uint64{c.top, c.high, c.low} }

// Add returns c + d.
func (c Count) Add(d Count) Count {
	low, carry := bits.Add64(c.low, d.low, 0)
	high, carry := bits.Add64(c.high, d.high, carry)
	return Count{c.top + d.top + carry, high, low}
}

// Sub returns c - d, for d no larger than c.
func (c Count) Sub(d Count) Count {
	low, borrow := bits.Sub64(c.low, d.low, 0)
	high, borrow := bits.Sub64(c.high, d.high, borrow)
	return Count{c.top - d.top - borrow, high, low}
}

// Less reports whether c < d.
func (c Count) Less(d Count) bool {
	if c.top != d.top {
		return c.top < d.top
	}
	if c.high != d.high {
		return c.high < d.high
	}
	return c.low < d.low
}

// IsZero reports whether c counts nothing.
func (c Count) IsZero() bool { return c == Count{} }

// Big returns c as a new big.Int.
func (c Count) Big() *big.Int {
	var raw [24]byte
	for i, word := range c.Words() {
		binary.BigEndian.PutUint64(raw[8*i:], word)
	}
	return new(big.Int).SetBytes(raw[:])
}

func (c Count) String() string { return c.Big().String() }

// MarshalJSON writes the count as a JSON number with every digit.
func (c Count) MarshalJSON() ([]byte, error) { return c.Big().MarshalJSON() }

func (c Count) bitLen() int {
	switch {
	case c.top != 0:
		return 128 + bits.Len64(c.top)
	case c.high != 0:
		return 64 + bits.Len64(c.high)
	}
	return bits.Len64(c.low)
}

// Size is the number of addresses in a valid range.
func Size(r netipx.IPRange) Count { return Distance(r.From(), r.To()).Add(CountOf(1)) }

// Distance is how far to lies after from, in the same family.
func Distance(from, to netip.Addr) Count { return ordinal(to).Sub(ordinal(from)) }

// Advance returns the address n after a, or the zero Addr past the end of its family.
func Advance(a netip.Addr, n Count) netip.Addr {
	sum := ordinal(a).Add(n)
	if n.top != 0 || sum.bitLen() > a.BitLen() {
		return netip.Addr{}
	}
	var raw [16]byte
	binary.BigEndian.PutUint64(raw[:], sum.high)
	binary.BigEndian.PutUint64(raw[8:], sum.low)
	if a.Is4() {
		return netip.AddrFrom4([4]byte(raw[12:]))
	}
	return netip.AddrFrom16(raw)
}

func ordinal(a netip.Addr) Count {
	raw := a.As16()
	if a.Is4() {
		return CountOf(uint64(binary.BigEndian.Uint32(raw[12:])))
	}
	return Count{high: binary.BigEndian.Uint64(raw[:]), low: binary.BigEndian.Uint64(raw[8:])}
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (c *Count) UnmarshalJSON(text []byte) error {
	var n big.Int
	if err := n.UnmarshalJSON(text); err != nil || n.Sign() < 0 || n.BitLen() > 192 {
		return fmt.Errorf("%.50s is not a number of addresses", text)
	}
	raw := n.FillBytes(make([]byte, 24))
	*c = Count{binary.BigEndian.Uint64(raw), binary.BigEndian.Uint64(raw[8:]), binary.BigEndian.Uint64(raw[16:])}
	return nil
}

// Float returns the nearest float64.
func (c Count) Float() float64 {
	return float64(c.top)*0x1p128 + float64(c.high)*0x1p64 + float64(c.low)
}
