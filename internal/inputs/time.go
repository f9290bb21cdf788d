package inputs

import (
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/model"
)

// ParseTime reads a date, a date and time, or a duration before now. With no zone, it is in now's.
// Names of zones are refused, since Go reads one that it does not know as UTC.
func ParseTime(text string, now time.Time) (time.Time, error) {
	clean := strings.ToUpper(strings.Join(strings.Fields(text), " "))
	if rest, isUTC := strings.CutSuffix(clean, "UTC"); isUTC {
		clean = rest + "Z"
	}
	clean = strings.ReplaceAll(strings.Replace(clean, " ", "T", 1), " ", "")
	for _, clock := range []string{"", "T15:04", "T15:04:05"} {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07"} {
			if moment, err := time.ParseInLocation(time.DateOnly+clock+zone, clean, now.Location()); err == nil && (clock != "" || zone == "") {
				return moment, nil
			}
		}
	}
	length := strings.TrimSuffix(strings.TrimSpace(text), "ago")
	if ago, err := model.ParseDuration(length); err == nil && length != "" {
		return now.Add(-time.Duration(ago)), nil
	}
	return time.Time{}, model.Invalid("time", "%.100q is not a time: write 2027-01-05, 2027-01-05 14:30, 2027-01-05T14:30:00+01:00, or how long ago, such as 3d.", text)
}

// ParseDay reads a date, "today", "yesterday" or the name of a day of the past week, and returns its start.
func ParseDay(text string, now time.Time) (start time.Time, ok bool) {
	text = strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(text), " ")), "on ")
	today := time.Date(now.Year(), now.Month(), now.Day(), 0, 0, 0, 0, now.Location())
	if ago := slices.Index([]string{"today", "yesterday"}, text); ago >= 0 {
		return today.AddDate(0, 0, -ago), true
	}
	for ago := 1; ago <= 7; ago++ {
		if start = today.AddDate(0, 0, -ago); len(text) >= 3 && strings.HasPrefix(strings.ToLower(start.Weekday().String()), text) {
			return start, true
		}
	}
	start, err := time.ParseInLocation(time.DateOnly, text, now.Location())
	return start, err == nil
}
