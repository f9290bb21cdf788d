package cli

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// amount writes a count of addresses to be taken in at a glance. From a /64 up it counts
// those, as IPv6 is planned. JSON has every digit.
func amount(count addrs.Count) string {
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

// scaled is part/whole of steps. It is 0 only for nothing, and steps only for everything.
func scaled(part, whole addrs.Count, steps int) int {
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

func percent(part, whole addrs.Count) string {
	switch permille := scaled(part, whole, 1000); {
	case 0 < permille && permille < 10:
		return "<1%"
	case 990 < permille && permille < 1000:
		return ">99%"
	}
	return fmt.Sprintf("%d%%", scaled(part, whole, 100))
}

// roughly writes a length of time in its two largest units at most.
func roughly(length time.Duration) string {
	unit := time.Second
	if length >= 24*time.Hour {
		unit = time.Hour
	} else if length >= 10*time.Minute {
		unit = time.Minute
	}
	return model.Duration(max(length, 0).Truncate(unit)).String()
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
