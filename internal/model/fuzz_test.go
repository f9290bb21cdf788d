package model

import (
	"net/netip"
	"testing"
)

// FuzzParseArguments gives one text to every parser of a short argument.
func FuzzParseArguments(f *testing.F) {
	for _, seed := range []string{"1d 12h", "0.5D", "3650d", "1 30m", "1ns", " LAN:k3j4h5g6f7d2s3a4", "10.0.0.5/24", "/team/ipam/", "a/../b", "VIP-set"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		requireStable(t, text, ParseDuration, Duration.String)
		requireStable(t, text, ParseID, ID.String)
		requireStable(t, text, ParseKind, func(k Kind) string { return string(k) })
		requireStable(t, text, CleanKeyPrefix, func(prefix string) string { return prefix })
		requireStable(t, text, ParseLooseAddress, netip.Addr.String)
		if d, err := ParseDuration(text); err == nil && d < 0 {
			t.Fatalf("%q is the negative %d", text, d)
		}
	})
}

func requireStable[T comparable](t *testing.T, text string, parse func(string) (T, error), format func(T) string) {
	value, err := parse(text)
	if err != nil {
		return
	}
	if again, err := parse(format(value)); err != nil || again != value {
		t.Fatalf("%q is %v, which reads back as %v, %v", text, value, again, err)
	}
}
