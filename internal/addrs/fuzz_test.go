package addrs

import (
	"errors"
	"slices"
	"testing"
)

func FuzzParseRanges(f *testing.F) {
	for _, seed := range []string{
		"10.0.0.0/24", "10.0.0.10-20, 10.0.1.1", "fd00::1 – ff", "[FD00::]/127\n::/0", "10.0.0.5/24", "010.0.0.1",
		"fe80::1%eth0", "::ffff:10.0.0.1", "10.0.0.9-10.0.0.1", "255.255.255.255/32,,", "::fffe:ffff:ffff-::1:0:0:0",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		ranges, err := ParseRanges(text)
		if err != nil {
			if _, named := errors.AsType[*ParseError](err); !named {
				t.Fatalf("the error names no entry: %v", err)
			}
			return
		}
		for _, entry := range ranges {
			if !entry.Range.IsValid() {
				t.Fatalf("%v is no range", entry.Range)
			}
		}
		// What is stored is this spelling, so it must read back as the same.
		if again, err := ParseRanges(ranges.Strings()...); err != nil || !slices.Equal(again, ranges) {
			t.Fatalf("%q reads back as %v, %v", ranges.Strings(), again, err)
		}
	})
}

func FuzzParseAddrAndPrefix(f *testing.F) {
	for _, seed := range []string{" 10.0.0.1 ", "[fd00::1]", "10.0.0.0 / 8", "fd00::/129", "\u200b10.0.0.1/32", "1.2.3"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if a, err := ParseAddr(text); err == nil && (!a.IsValid() || a.Zone() != "" || a.Is4In6()) {
			t.Fatalf("accepted %v", a)
		}
		if p, err := ParsePrefix(text); err == nil && (!p.IsValid() || p != p.Masked() || p.Addr().Is4In6()) {
			t.Fatalf("accepted %v", p)
		}
	})
}
