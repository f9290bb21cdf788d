package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/addrs"
)

func TestPatterns(t *testing.T) {
	for pattern, owners := range map[Pattern][2]string{
		"*": {"a/b", ""}, "ci-*": {"ci-", "xci-1"}, "*-eu": {"prod-eu", "prod-eu2"}, "a*b*a": {"aba", "ab"}, "a?[": {"a?[", "ab["},
	} {
		if !pattern.Matches(owners[0]) || (owners[1] != "" && pattern.Matches(owners[1])) {
			t.Errorf("%q should match only the first of %q", pattern, owners)
		}
	}
}

func TestNaturalOrder(t *testing.T) {
	sorted := []string{"a", "a01", "a1", "a1b", "a2", "a10", "a99999999999999999999999", "b", "é1"}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := CompareNatural(a, b); cmp.Compare(got, 0) != cmp.Compare(i, j) {
				t.Errorf("%q against %q is %d", a, b, got)
			}
		}
	}
}

func TestReviewFindsMistypedSubnetsAndExclusions(t *testing.T) {
	parse := func(text string) addrs.Ranges {
		ranges, err := addrs.ParseRanges(text)
		if err != nil {
			t.Fatal(err)
		}
		return ranges
	}
	for _, c := range []struct{ ranges, exclude, says string }{
		{"10.0.0.0/255.255.255.0", "10.0.0.7", "[] <nil>"},
		{"10.0.1.16/28", "", "[] invalid input: Subnet 10.0.0.0/24 touches no range"},
		{"10.0.0.5-9, 10.7.0.1", "", "[Range 10.7.0.1 lies in none"},
		{"10.0.0.5-9", "10.0.1.7", "[The exclusion 10.0.1.7"},
	} {
		d := Definition{Ranges: parse(c.ranges), Exclude: parse(c.exclude), Subnets: []Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/24")}}}
		if got := fmt.Sprint(d.Review()); !strings.HasPrefix(got, c.says) {
			t.Errorf("%s less %s: %s", c.ranges, c.exclude, got)
		}
	}
}

func TestAGatewayOutsideItsSubnet(t *testing.T) {
	for _, c := range []struct {
		cidr, gateway   string
		isOnLink, valid bool
	}{
		{"203.0.113.7/32", "198.51.100.254", false, true}, {"2001:db8::7/128", "2001:db8:1::1", false, true},
		{"203.0.113.0/29", "198.51.100.254", false, false}, {"203.0.113.0/29", "198.51.100.254", true, true},
		{"203.0.113.7/32", "2001:db8::1", true, false},
	} {
		subnet := Subnet{CIDR: netip.MustParsePrefix(c.cidr), Gateway: netip.MustParseAddr(c.gateway), GatewayOnLink: c.isOnLink}
		if err := subnet.Check(); (err == nil) != c.valid {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAKeyPrefixWithTwoDotsIsRefused(t *testing.T) {
	if _, err := CleanKeyPrefix("a..b"); !errors.Is(err, ErrInvalid) {
		t.Fatal(err)
	}
}
