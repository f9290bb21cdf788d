package addrs

import (
	"math/big"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"

	"go4.org/netipx"
)

// The model is a list of every address in a window of 512.
const windowBits = 9

// The windows lie at both ends of both spaces, and across the words of a Count.
var windows = []string{"0.0.0.0", "10.0.0.0", "255.255.254.0", "::", "fd00::ffff:ffff:ffff:ff00", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fe00"}

func eachWindow(t *testing.T, check func(t *testing.T, all []netip.Addr, random func() netipx.IPRange)) {
	for seed, start := range windows {
		t.Run(start, func(t *testing.T) {
			all := []netip.Addr{netip.MustParseAddr(start)}
			for len(all) < 1<<windowBits {
				all = append(all, all[len(all)-1].Next())
			}
			source := rand.New(rand.NewPCG(uint64(seed), 1))
			// One pick in ten is an end of the window.
			index := func() int { return min(max(source.IntN(len(all)+56)-28, 0), len(all)-1) }
			for range 200 {
				check(t, all, func() netipx.IPRange {
					a, b := index(), index()
					if source.IntN(2) == 0 {
						b = min(a+source.IntN(20), len(all)-1)
					}
					return netipx.IPRangeFrom(all[min(a, b)], all[max(a, b)])
				})
			}
		})
	}
}

func members(all []netip.Addr, has func(netip.Addr) bool) []netip.Addr {
	return slices.DeleteFunc(slices.Clone(all), func(a netip.Addr) bool { return !has(a) })
}

func in(ranges ...netipx.IPRange) func(netip.Addr) bool {
	return func(a netip.Addr) bool {
		return slices.ContainsFunc(ranges, func(r netipx.IPRange) bool { return r.Contains(a) })
	}
}

func TestSetsAgainstTheModel(t *testing.T) {
	eachWindow(t, func(t *testing.T, all []netip.Addr, random func() netipx.IPRange) {
		left, right, probe := []netipx.IPRange{random(), random(), random()}, []netipx.IPRange{random(), random()}, random()
		a, b := NewSet(left...), NewSet(right...)
		for name, c := range map[string]struct {
			got  Set
			want func(netip.Addr) bool
		}{
			"minus":     {a.Minus(b), func(x netip.Addr) bool { return in(left...)(x) && !in(right...)(x) }},
			"intersect": {a.Intersect(b), func(x netip.Addr) bool { return in(left...)(x) && in(right...)(x) }},
			"clip":      {a.Clip(probe), func(x netip.Addr) bool { return in(left...)(x) && probe.Contains(x) }},
			"of":        {a.Of(FamilyOf(all[0])), in(left...)},
		} {
			want := members(all, c.want)
			if !slices.Equal(members(all, in(c.got...)), want) || c.got.Size() != CountOf(uint64(len(want))) || !slices.Equal(c.got, NewSet(c.got...)) {
				t.Fatalf("%s of %v, %v and %v is %v", name, left, right, probe, c.got)
			}
		}
		outside := members(all, func(x netip.Addr) bool { return probe.Contains(x) && !in(left...)(x) })
		if a.Covers(probe) != (len(outside) == 0) {
			t.Fatalf("%v covers %v: %t", a, probe, a.Covers(probe))
		}
	})
}

func TestBlocksAgainstTheModel(t *testing.T) {
	eachWindow(t, func(t *testing.T, all []netip.Addr, random func() netipx.IPRange) {
		r, widest := random(), 0
		inside := members(all, r.Contains)
		for hostBits := range windowBits + 1 {
			length := r.From().BitLen() - hostBits
			at := slices.IndexFunc(inside, func(a netip.Addr) bool { return netip.PrefixFrom(a, length).Masked().Addr() == a })
			fits := at >= 0 && at+1<<hostBits <= len(inside)
			if got, ok := FirstBlock(r, length); ok != fits || (fits && got != netip.PrefixFrom(inside[at], length)) {
				t.Fatalf("the first /%d of %v is %v, %t", length, r, got, ok)
			}
			if fits {
				widest = hostBits
			}
		}
		if WidestBlock(r) != widest {
			t.Fatalf("the widest block of %v has %d host bits, not %d", r, widest, WidestBlock(r))
		}
		servable := members(inside, func(a netip.Addr) bool { return a.Is6() || (a.As4()[3] != 0 && a.As4()[3] != 255) })
		if got := slices.Collect(WithoutOctetEdges(r)); !slices.Equal(members(all, in(got...)), servable) {
			t.Fatalf("%v without edges is %v", r, got)
		}
		if Advance(r.From(), CountOf(uint64(len(inside)-1))) != r.To() || Advance(r.From(), Size(r)) != r.To().Next() {
			t.Fatalf("advancing through %v misses its end", r)
		}
	})
}

func TestCountsOfWholeSpacesAreExact(t *testing.T) {
	want := new(big.Int).Add(new(big.Int).Lsh(big.NewInt(1), 128), big.NewInt(1<<32))
	if got := (Set{IPv4.Space(), IPv6.Space()}).Size(); got.Big().Cmp(want) != 0 {
		t.Errorf("both spaces have %s addresses, not %s", want, got)
	}
	if WidestBlock(IPv6.Space()) != 128 || WidestBlock(IPv4.Space()) != 32 {
		t.Error("a whole space is one block")
	}
}
