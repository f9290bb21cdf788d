package addrs

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"go4.org/netipx"
)

// ParseError names the entry that could not be read, and why.
type ParseError struct {
	Entry string
	Cause error
}

func (e *ParseError) Error() string { return fmt.Sprintf("%.100q %v", e.Entry, e.Cause) }

// ParseAddr reads one address as people type it.
func ParseAddr(text string) (netip.Addr, error) { return naming(text, parseAddr) }

// ParsePrefix reads one CIDR as people type it. Host bits must be zero.
func ParsePrefix(text string) (netip.Prefix, error) { return naming(text, parsePrefix) }

func naming[T any](text string, parse func(string) (T, error)) (T, error) {
	value, err := parse(text)
	if err != nil {
		return value, &ParseError{Entry: trim(text), Cause: err}
	}
	return value, nil
}

// trim also drops the invisible marks that come along with pasted text.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}

func parseAddr(text string) (netip.Addr, error) {
	text = trim(text)
	if strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]") {
		text = text[1 : len(text)-1]
	}
	a, err := netip.ParseAddr(text)
	switch {
	case strings.Contains(text, "%"):
		return netip.Addr{}, errors.New("has a zone, which means something on one machine only: leave out the % and what follows")
	case err != nil:
		return netip.Addr{}, whyNoAddress(text)
	case a.Is4In6():
		return netip.Addr{}, fmt.Errorf("is an IPv4 address spelled as IPv6: write %s", a.Unmap())
	}
	return a, nil
}

func whyNoAddress(text string) error {
	switch {
	case text == "":
		return errors.New("lacks an address")
	case strings.Contains(text, "/"):
		return errors.New("has a prefix length where one address belongs: leave out the / and what follows")
	case strings.ContainsFunc(text, unicode.IsSpace):
		return errors.New("has a space inside: separate entries with commas, and write a range as first-last")
	}
	if padded, _ := regexp.MatchString(`^(\d+\.)*0\d+(\.\d+)*$`, text); padded {
		return errors.New("has a leading zero, which some programs read as octal: leave it out")
	}
	return errors.New("is not an IPv4 or IPv6 address")
}

func parsePrefix(text string) (netip.Prefix, error) {
	first, length, found := strings.Cut(text, "/")
	a, err := parseAddr(first)
	if err != nil {
		return netip.Prefix{}, err
	}
	if !found {
		return netip.Prefix{}, errors.New("is not a CIDR: add a prefix length, as in 10.0.0.0/24")
	}
	bits, err := strconv.ParseUint(trim(length), 10, 8)
	if mask, maskErr := netip.ParseAddr(trim(length)); maskErr == nil && mask.Is4() && a.Is4() {
		ones, size := net.IPMask(mask.AsSlice()).Size()
		if size == 0 {
			return netip.Prefix{}, errors.New("has a netmask whose ones are not in a row")
		}
		bits, err = uint64(ones), nil
	}
	if err != nil || int(bits) > a.BitLen() {
		return netip.Prefix{}, fmt.Errorf("needs a prefix length from 0 to %d after the /", a.BitLen())
	}
	p := netip.PrefixFrom(a, int(bits))
	if p != p.Masked() {
		return netip.Prefix{}, fmt.Errorf("has host bits set, so it could mean the network %s or the one address %s", p.Masked(), a)
	}
	return p, nil
}

func parseEntry(text string) (Entry, error) {
	first, last, isRange := strings.Cut(strings.Map(plainDash, text), "-")
	if !isRange && strings.Contains(text, "/") {
		p, err := parsePrefix(text)
		return Entry{Range: netipx.RangeOfPrefix(p), IsCIDR: true}, err
	}
	from, err := parseAddr(first)
	if err != nil || !isRange {
		return Entry{Range: One(from)}, err
	}
	to, err := parseAddr(completeEnd(from, trim(last)))
	switch {
	case err != nil:
		return Entry{}, err
	case from.Is4() != to.Is4():
		return Entry{}, errors.New("mixes IPv4 and IPv6: give each family an entry of its own")
	case to.Less(from):
		return Entry{}, fmt.Errorf("is reversed: it ends at %s, before its start", to)
	}
	return Entry{Range: netipx.IPRangeFrom(from, to)}, nil
}

func plainDash(r rune) rune {
	if unicode.Is(unicode.Pd, r) || r == '−' {
		return '-'
	}
	return r
}

// completeEnd spells out the short end of a range such as 10.0.0.10-20.
func completeEnd(from netip.Addr, end string) string {
	if end == "" || strings.ContainsAny(end, ".:") {
		return end
	}
	start := from.StringExpanded()
	return start[:strings.LastIndexAny(start, ".:")+1] + end
}
