package ipam_test

import (
	"fmt"
	"net/netip"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

func TestGatewayNetworkAndBroadcastAreNeverHandedOut(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(model.Definition{Name: "small", Subnets: []model.Subnet{{CIDR: netip.MustParsePrefix("192.168.0.0/29"), Gateway: netip.MustParseAddr("192.168.0.1")}}})
		for host := 2; host <= 6; host++ {
			w.gets(from("small", model.KindNode), fmt.Sprint("192.168.0.", host))
		}
		w.refused(w.try(from("small", model.KindNode)), model.ErrNoIPs, "no ips available", `Pool "small" has no free IPv4 address: 5 of 5 are held.`, "Largest owners: prod (5).")
		w.refused(w.try(nodeAt("small", "192.168.0.1")), model.ErrNotOffered, "gateway")
		w.refused(w.try(nodeAt("small", "192.168.0.7")), model.ErrNotOffered, "broadcast")
	})
}

func TestTinySubnetsAndRangesInsideASubnet(t *testing.T) {
	onBothStores(t, func(w *world) {
		for name, c := range map[string]struct{ ranges, counts string }{
			"link": {"10.0.0.0/31", "2 0 0 2"}, "host": {"10.0.1.5/32", "1 0 0 1"}, "link6": {"fd00::/127", "2 0 0 2"},
		} {
			w.create(ranged(name, c.ranges))
			w.counts(name, c.counts)
			w.gets(from(name, model.KindNode), netip.MustParsePrefix(c.ranges).Addr().String())
		}
		inside := lan()
		inside.Ranges, inside.AddressSpace = rangesOf("10.0.0.200/30, 10.7.0.1-2"), "apart"
		w.create(inside)
		for host := 200; host <= 203; host++ {
			grant := w.gets(from("lan", model.KindNode), fmt.Sprint("10.0.0.", host))
			if subnet := grant.Pool.SubnetOf(grant.Blocks[0].Addr()); subnet.CIDR.Bits() != 24 {
				w.Fatalf("the subnet is %s", subnet.CIDR)
			}
		}
		if grant := w.gets(from("lan", model.KindNode), "10.7.0.1"); grant.Pool.SubnetOf(grant.Blocks[0].Addr()) != nil {
			w.Fatal("a plain range in no subnet has none")
		}
	})
}

func TestHugeRangesCostNoMoreThanSmallOnes(t *testing.T) {
	onBothStores(t, func(w *world) {
		half := ranged("half", "fd00::/64")
		half.Exclude = rangesOf("fd00::/65")
		w.create(half)
		w.gets(from("half", model.KindNode), "fd00::8000:0:0:0")

		cost := func(name, cidr string) (requests, bytes int64) {
			w.create(ranged(name, cidr))
			w.requests.Store(0)
			w.written.Store(0)
			for range 10 {
				w.release(w.gets(from(name, model.KindNode), ""))
			}
			return w.requests.Load(), w.written.Load()
		}
		requests, bytes := cost("p24", "192.168.0.0/24")
		for name, cidr := range map[string]string{"p08": "10.0.0.0/8", "p32": "2001:db8::/32"} {
			if r, b := cost(name, cidr); r != requests || b > bytes*11/10 {
				w.Fatalf("%s takes %d requests and %d bytes, and a /24 %d and %d", cidr, r, b, requests, bytes)
			}
		}
		w.counts("p32", "79228162514264337593543950335 0 0 79228162514264337593543950335")
	})
}

func TestAFreedAddressIsTheLastToBeReused(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10-12"))
		w.release(w.gets(from("p", model.KindNode), "10.0.0.10"))
		w.gets(from("p", model.KindNode), "10.0.0.11")
		w.gets(from("p", model.KindNode), "10.0.0.12")
		w.gets(from("p", model.KindNode), "10.0.0.10")
	})
}

func TestAskingForOneAddress(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10-20"))
		holder := w.gets(from("p", model.KindNode), "10.0.0.10")
		w.written.Store(0)
		w.refused(w.try(nodeAt("p", "10.0.0.10")), model.ErrHeld, holder.ID.String(), `owner "prod"`)
		w.refused(w.try(nodeAt("p", "10.0.0.99")), model.ErrNotOffered, "outside its ranges (10.0.0.10-10.0.0.20)")
		w.refused(w.try(nodeAt("q", "10.0.0.11")), model.ErrPoolNotFound, `no pool "q"`, "Its pools are: p.")
		if w.written.Load() != 0 {
			w.Fatal("a refusal wrote something")
		}
	})
}

func TestReuseDelay(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := lan()
		d.ReuseDelay = model.Duration(5 * time.Minute)
		w.create(d)
		first := w.gets(from("lan", model.KindNode), "10.0.0.2")
		w.gets(setOf("lan", 252, false), "")
		w.release(first)
		w.counts("lan", "253 252 1 0")
		w.wait(5 * time.Minute)
		w.refused(w.try(from("lan", model.KindNode)), model.ErrNoIPs, "cooling", "the first is free at 2027-01-15T08:05:01Z, in 1s")
		w.wait(time.Second)
		w.release(w.gets(from("lan", model.KindNode), "10.0.0.2"))
		w.gets(nodeAt("lan", "10.0.0.2"), "10.0.0.2")
	})
}

func TestDualStackIsAllOrNothing(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := lan()
		d.Ranges = rangesOf("10.0.0.0/24, fd00::1/128")
		w.create(d)
		w.gets(nodeAt("lan", "fd00::1"), "fd00::1")
		both := from("lan", model.KindVIP)
		both.Families = addrs.Families[:]
		w.refused(w.try(both), model.ErrNoIPs, "no free IPv6 address")
		w.counts("lan", "254 1 0 253")
		w.gets(from("lan", model.KindVIP), "10.0.0.2")
	})
}

func TestSets(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10-20"))
		w.gets(nodeAt("p", "10.0.0.12"), "10.0.0.12")
		row := w.gets(setOf("p", 5, true), "10.0.0.13 10.0.0.14 10.0.0.15 10.0.0.16 10.0.0.17")
		w.gets(nodeAt("p", "10.0.0.19"), "10.0.0.19")
		_, err := w.Update(w.Context(), row.Held(), setOf("", 7, true))
		w.refused(err, model.ErrNoIPs, "cannot grow in place")
		row, err = w.Update(w.Context(), row.Held(), setOf("", 6, true))
		w.ok(err)
		w.counts("p", "11 8 0 3")

		w.create(ranged("edges", "10.1.0.254-10.1.1.1"))
		w.gets(setOf("edges", 2, false), "10.1.0.254 10.1.1.1")
		w.refused(w.try(from("edges", model.KindVIP)), model.ErrNoIPs, ".0 and .255")
		asked := nodeAt("edges", "10.1.0.255")
		asked.Kind = model.KindVIP
		w.gets(asked, "10.1.0.255")
		w.gets(from("edges", model.KindNode), "10.1.1.0")
	})
}

func TestPrefixes(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.0/16"))
		first := w.gets(prefixOf("p", 26), "10.0.0.0/26")
		w.gets(prefixOf("p", 26), "10.0.0.64/26")
		w.gets(from("p", model.KindNode), "10.0.0.128")
		w.gets(prefixOf("p", 24), "10.0.1.0/24")
		// The gap before the /24 is the smallest that fits, though the first /26 is lower.
		w.release(first)
		w.gets(prefixOf("p", 27), "10.0.0.160/27")
		w.gets(prefixOf("p", 26), "10.0.0.192/26")
		w.gets(prefixOf("p", 26), "10.0.2.0/26")
		w.wait(11 * time.Minute)
		w.gets(prefixOf("p", 26), "10.0.0.0/26")

		w.create(ranged("one", "10.1.0.0/24", model.KindPrefix))
		w.release(w.gets(prefixOf("one", 24), "10.1.0.0/24"))
		w.gets(prefixOf("one", 24), "10.1.0.0/24")
		w.counts("one", "256 256 0 0")
	})
}
