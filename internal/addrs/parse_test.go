package addrs

import (
	"strings"
	"testing"
)

func TestRangesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"10.0.0.0/24":                      "10.0.0.0/24",
		" 10.0.0.0 / 24\t":                 "10.0.0.0/24",
		"10.0.0.10 - 10.0.0.20":            "10.0.0.10-10.0.0.20",
		"10.0.0.10–10.0.0.20":              "10.0.0.10-10.0.0.20",
		"10.0.0.10\u00a0—\u00a020":         "10.0.0.10-10.0.0.20",
		"10.0.0.10-20":                     "10.0.0.10-10.0.0.20",
		"10.0.0.7-7":                       "10.0.0.7",
		"\ufeff10.0.0.7\u200b":             "10.0.0.7",
		"10.0.0.1, 10.0.0.3,,\r\n10.0.0.1": "10.0.0.1 10.0.0.3 10.0.0.1",
		"FD00:0000:0:0::A/128":             "fd00::a/128",
		"[fd00::1]":                        "fd00::1",
		"fd00::10-FF":                      "fd00::10-fd00::ff",
		"::-::1":                           "::-::1",
		"  ":                               "",
	} {
		ranges, err := ParseRanges(typed)
		if got := strings.Join(ranges.Strings(), " "); err != nil || got != want {
			t.Errorf("%q reads as %q, %v; want %q", typed, got, err, want)
		}
	}
}

func TestAmbiguousRangesNameTheEntryAndTheCause(t *testing.T) {
	for entry, cause := range map[string]string{
		"10.0.0.5/24":          "host bits",
		"010.0.0.1":            "leading zero",
		"10.0.0.1-010":         "leading zero",
		"10.0.0.20-10":         "reversed",
		"fe80::1%eth0":         "zone",
		"10.0.0.1-fd00::1":     "mixes",
		"::ffff:10.0.0.1":      "write 10.0.0.1",
		"10.0.0.0/33":          "0 to 32",
		"10.0.0.0/255.255.255": "prefix length",
		"10.0.0.1 10.0.0.5":    "space inside",
		"10.0.0.1-":            "lacks an address",
		"10.0.0.1-300":         "not an IPv4 or IPv6 address",
		"10.0.0.1-2-3":         "not an IPv4 or IPv6 address",
		"10.0.0.0/24-10.0.1.0": "prefix length where one address belongs",
		"10.0.0":               "not an IPv4 or IPv6 address",
	} {
		_, err := ParseRanges("10.9.9.9, " + entry)
		if err == nil || !strings.HasPrefix(err.Error(), `"`+entry+`" `) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v; want its name and %q", entry, err, cause)
		}
	}
}

func TestACIDRDiffersFromTheRangeOfItsAddresses(t *testing.T) {
	cidr, _ := ParseRanges("10.0.0.0/24")
	nested, _ := ParseRanges("10.0.0.128/25, 10.0.0.0/24, 10.0.0.9")
	plain, _ := ParseRanges("10.0.0.0-255")
	if !cidr.Equivalent(nested) || cidr.Equivalent(plain) || !cidr.SameAddresses(plain) {
		t.Error("only the widest CIDRs name subnets, and a plain range names none")
	}
}
