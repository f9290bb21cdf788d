package report

import (
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Amount writes a count of addresses to be taken in at a glance. From a /64 up it counts
// those, as IPv6 is planned. JSON has every digit.
func Amount(count addrs.Count) string {
	words := count.Words()
	if words[0] == 0 && words[1] == 0 {
		return shortNumber(count.Big())
	}
	networks, about := new(big.Int).Rsh(count.Big(), 64), ""
	if words[2] != 0 {
		networks.Add(networks, big.NewInt(int64(words[2]>>63)))
		about = "~"
	}
	return about + shortNumber(networks) + "×/64"
}

func shortNumber(n *big.Int) string {
	if n.BitLen() <= 25 {
		return n.String()
	}
	approximate, _ := n.Float64()
	return strings.NewReplacer("e+0", "e", "e+", "e").Replace(strconv.FormatFloat(approximate, 'e', 1, 64))
}

// Scaled is part/whole of steps. It is 0 only for nothing, and steps only for everything.
func Scaled(part, whole addrs.Count, steps int) int {
	switch {
	case part.IsZero():
		return 0
	case !part.Less(whole):
		return steps
	}
	p, _ := part.Big().Float64()
	w, _ := whole.Big().Float64()
	return min(max(int(p/w*float64(steps)+0.5), 1), steps-1)
}

// Percent never rounds to 0% or 100%.
func Percent(part, whole addrs.Count) string {
	switch permille := Scaled(part, whole, 1000); {
	case 0 < permille && permille < 10:
		return "<1%"
	case 990 < permille && permille < 1000:
		return ">99%"
	}
	return fmt.Sprintf("%d%%", Scaled(part, whole, 100))
}

// Roughly writes a length of time in its two largest units at most.
func Roughly(length time.Duration) string {
	unit := time.Second
	if length >= 24*time.Hour {
		unit = time.Hour
	} else if length >= 10*time.Minute {
		unit = time.Minute
	}
	return model.Duration(max(length, 0).Truncate(unit)).String()
}

// Plural writes a count with its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Timestamp writes a time in UTC, and nothing for the zero time.
func Timestamp(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func JoinKinds(kinds []model.Kind) string {
	names := make([]string, len(kinds))
	for i, kind := range kinds {
		names[i] = string(kind)
	}
	return strings.Join(names, ",")
}

// DescribeRanges names the first range of a family, and counts the others.
func DescribeRanges(ranges addrs.Ranges, family addrs.Family) string {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(e addrs.Entry) bool { return addrs.FamilyOf(e.Range.From()) != family })
	switch len(ranges) {
	case 0:
		return ""
	case 1:
		return ranges[0].String()
	}
	return fmt.Sprintf("%s +%d", ranges[0], len(ranges)-1)
}
