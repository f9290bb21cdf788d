package model

import (
	"testing"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{"7d": "7d", "168h": "7d", "1.5D": "1d12h", " 1d 2H 30m ": "1d2h30m", "90 s": "1m30s", "0": "0s", "": "0s"} {
		if got, err := ParseDuration(typed); err != nil || got.String() != want {
			t.Errorf("%q reads as %s, %v; want %s", typed, got, err, want)
		}
	}
	for _, typed := range []string{"30", "d", "-1h", "1d-1h", "6M", "1w", "1 30m", "1e3d", "infd", "4000d", "2h1d"} {
		if got, err := ParseDuration(typed); err == nil {
			t.Errorf("%q reads as %s", typed, got)
		}
	}
}
