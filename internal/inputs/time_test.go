package inputs

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	now := time.Date(2027, 1, 8, 12, 0, 0, 0, time.FixedZone("CET", 3600))
	for text, want := range map[string]string{
		"2027-01-05":                    "2027-01-05T00:00:00+01:00",
		" 2027-01-05  14:30 ":           "2027-01-05T14:30:00+01:00",
		"2027-01-05t14:30:07":           "2027-01-05T14:30:07+01:00",
		"2027-01-05T14:30:07.5Z":        "2027-01-05T14:30:07Z",
		"2027-01-05 14:30 UTC":          "2027-01-05T14:30:00Z",
		"2027-01-05 14:30:07 -0800":     "2027-01-05T14:30:07-08:00",
		"2027-01-05T14:30+05:30":        "2027-01-05T14:30:00+05:30",
		"2027-01-05 14:30:07.123456+02": "2027-01-05T14:30:07+02:00",
		"3d":                            "2027-01-05T12:00:00+01:00",
		"1h 30m ago":                    "2027-01-08T10:30:00+01:00",
	} {
		if got, err := ParseTime(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("%q: got %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "ago", "3", "-3d", "3M", "14:30", "01/05/2027", "2027-02-30", "2027-01-05-14", "2027-01-05 14:30 PST"} {
		if got, err := ParseTime(text, now); err == nil {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParseDay(t *testing.T) {
	friday := time.Date(2027, 1, 8, 0, 30, 0, 0, time.FixedZone("CET", 3600))
	for text, want := range map[string]int{"today": 8, "Yesterday": 7, "on Tuesday": 5, "tue": 5, "friday": 1, "2027-01-03": 3, "t": 0, "3d": 0, "2027-01-03 14:00": 0} {
		if got, ok := ParseDay(text, friday); ok != (want != 0) || (ok && !got.Equal(time.Date(2027, 1, want, 0, 0, 0, 0, friday.Location()))) {
			t.Errorf("%q: got %v, %v", text, got, ok)
		}
	}
}
