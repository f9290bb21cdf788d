package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const (
	day         = 24 * time.Hour
	maxDuration = 3650 * day
)

// Duration is a length of time that is written with days, as in 7d or 1d12h.
type Duration time.Duration

// ParseDuration reads Go's durations, with days, spaces and capitals too. Empty text is zero.
func ParseDuration(text string) (Duration, error) {
	clean := strings.Join(strings.Fields(text), "")
	if strings.Contains(clean, "M") {
		return 0, Invalid("", "%.100q could mean minutes or months: write m for minutes, or d for days.", text)
	}
	days, rest, hasDays := strings.Cut(strings.ToLower(clean), "d")
	if !hasDays {
		days, rest = "0", days
	}
	if rest == "" {
		rest = "0"
	}
	dayCount, dayErr := strconv.ParseFloat(days, 64)
	length, err := time.ParseDuration(rest)
	if dayErr != nil || err != nil || strings.Trim(days, "0123456789.") != "" || strings.Contains(rest, "-") || splitsNumber(text) {
		return 0, Invalid("", "%.100q is not a duration: write a number and a unit, as in 90s, 30m, 12h or 7d.", text)
	}
	total := dayCount*float64(day) + float64(length)
	if total > float64(maxDuration) {
		return 0, Errorf(ErrLimit, "%.100q is longer than the limit of %s.", text, Duration(maxDuration))
	}
	return Duration(time.Duration(dayCount*float64(day)) + length), nil
}

// splitsNumber finds a space between digits, as in "1 30m", which must not become 130m.
func splitsNumber(text string) bool {
	const digits = "0123456789."
	fields := strings.Fields(text)
	for i := 1; i < len(fields); i++ {
		if strings.TrimRight(fields[i-1], digits) != fields[i-1] && strings.TrimLeft(fields[i], digits) != fields[i] {
			return true
		}
	}
	return false
}

// CheckWholeSeconds refuses a lease or delay that the store's clock is too coarse for.
func (d Duration) CheckWholeSeconds(field string) error {
	if d < 0 || time.Duration(d)%time.Second != 0 {
		return Invalid(field, "The %s %s is not a whole number of seconds.", field, d)
	}
	return nil
}

func (d Duration) String() string {
	var text string
	rest := time.Duration(d)
	for _, unit := range []struct {
		length time.Duration
		name   string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}} {
		if rest >= unit.length {
			text += fmt.Sprintf("%d%s", rest/unit.length, unit.name)
			rest %= unit.length
		}
	}
	if rest != 0 || text == "" {
		text += rest.String()
	}
	return text
}

// MarshalText writes the duration as String does.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads a duration as ParseDuration does.
func (d *Duration) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDuration(string(text))
	return err
}
