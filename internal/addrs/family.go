// Package addrs is pure address arithmetic: it parses, subtracts, picks and counts.
// Its cost follows the number of ranges, never their size.
package addrs

import (
	"fmt"
	"net/netip"
	"strings"

	"go4.org/netipx"
)

// Family is an IP version. The zero value means that none was chosen.
type Family string

// The two families, as users spell them.
const (
	IPv4 Family = "ipv4"
	IPv6 Family = "ipv6"
)

// Families lists both families in address order.
var Families = [2]Family{IPv4, IPv6}

// FamilyOf returns the family of a valid address.
func FamilyOf(a netip.Addr) Family {
	if a.Is4() {
		return IPv4
	}
	return IPv6
}

// ParseFamily reads a family in either letter case.
func ParseFamily(text string) (Family, error) {
	f := Family(strings.ToLower(trim(text)))
	if f != IPv4 && f != IPv6 {
		return "", fmt.Errorf(`%q is not an address family: write "ipv4" or "ipv6"`, text)
	}
	return f, nil
}

// Index is the family's position in Families.
func (f Family) Index() int {
	if f == IPv4 {
		return 0
	}
	return 1
}

// Bits is the length of the family's addresses.
func (f Family) Bits() int {
	if f == IPv4 {
		return 32
	}
	return 128
}

// Title is the family's name in prose.
func (f Family) Title() string {
	if f == IPv4 {
		return "IPv4"
	}
	return "IPv6"
}

// Space is every address of the family.
func (f Family) Space() netipx.IPRange { return spaces[f.Index()] }

var spaces = [2]netipx.IPRange{
	netipx.RangeOfPrefix(netip.PrefixFrom(netip.IPv4Unspecified(), 0)),
	netipx.RangeOfPrefix(netip.PrefixFrom(netip.IPv6Unspecified(), 0)),
}
