package ipam_test

import (
	"errors"
	"fmt"
	"net/netip"
	"testing"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

func TestAnEditMayNotStrandAClaim(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.10-20"))
		holder := w.gets(nodeAt("p", "10.0.0.18"), "10.0.0.18")
		d.Ranges = rangesOf("10.0.0.10-15")
		w.refused(w.edit(d), model.ErrStranded, "10.0.0.18: node claim "+holder.ID.String())
		d.Ranges = rangesOf("10.0.0.10-18")
		w.ok(w.edit(d))
		for _, subnet := range []model.Subnet{
			{CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: holder.Blocks[0].Addr()},
			{CIDR: netip.MustParsePrefix("10.0.0.0/16"), DNSServers: []netip.Addr{holder.Blocks[0].Addr()}},
		} {
			d.Subnets = []model.Subnet{subnet}
			w.refused(w.edit(d), model.ErrStranded)
		}
		w.refused(w.DeletePool(w.Context(), "p", d.UID), model.ErrStranded, `owner "prod"`)
		w.release(holder)
		w.ok(w.DeletePool(w.Context(), "p", d.UID))
		w.ok(w.DeletePool(w.Context(), "p", d.UID))
	})
}

func TestAFullPoolTakesANewRange(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.10-11"))
		w.gets(setOf("p", 2, false), "10.0.0.10 10.0.0.11")
		w.refused(w.try(from("p", model.KindNode)), model.ErrNoIPs)
		d.Ranges = rangesOf("10.0.0.10-11, 10.0.0.50-60")
		// This process has the pool cached as full.
		_, err := w.process().UpdatePool(w.Context(), d)
		w.ok(err)
		w.gets(from("p", model.KindNode), "10.0.0.50")
	})
}

func TestOfTwoOverlappingPoolsMadeAtOnceOneSucceeds(t *testing.T) {
	onBothStores(t, func(w *world) {
		processes := [2]*ipam.Service{w.process(), w.process()}
		for round := range 12 {
			isApart := round%4 == 3
			results := make(chan error)
			for i, d := range []model.Definition{lan(), ranged("half", "10.0.0.128/25")} {
				d.Name, d.AddressSpace = fmt.Sprint(d.Name, round), fmt.Sprint("space", round)
				if isApart {
					d.AddressSpace = d.Name
				}
				go func() {
					_, err := processes[i].CreatePool(w.Context(), d)
					results <- err
				}()
			}
			first, second := <-results, <-results
			if isApart {
				w.ok(errors.Join(first, second))
			} else if w.refused(errors.Join(first, second), model.ErrOverlap, "10.0.0.128-10.0.0.255"); first != nil && second != nil {
				w.Fatal("both were refused")
			}
		}
	})
}

func TestPoolsMayNotOfferEachOthersGateways(t *testing.T) {
	onBothStores(t, func(w *world) {
		low := lan()
		low.Ranges = rangesOf("10.0.0.10-99")
		w.create(low)
		w.refused(w.tryCreate(ranged("b", "10.0.0.1-9")), model.ErrOverlap, `10.0.0.1, which is a gateway or DNS server of pool "lan"`)
		high := lan()
		high.Name, high.Exclude = "high", rangesOf("10.0.0.0-99")
		high = w.create(high)
		high.Subnets[0].DNSServers = []netip.Addr{netip.MustParseAddr("10.0.0.53")}
		w.refused(w.edit(high), model.ErrOverlap, `Pool "lan" would hand out 10.0.0.53`)
	})
}

func TestChildPools(t *testing.T) {
	onBothStores(t, func(w *world) {
		root := ranged("root", "10.0.0.0/16", model.KindPrefix)
		root.AddressSpace = "cloud"
		w.create(root)
		prefix := w.gets(prefixOf("", 19), "10.0.0.0/19")
		child := ranged("child", "10.0.0.0/18", model.KindPrefix, model.KindNode)
		child.Parent, child.Labels = prefix.ID, model.Labels{"cluster": "a"}
		w.refused(w.tryCreate(child), model.ErrInvalid, "inside its parent prefix 10.0.0.0/19")
		child.Ranges = rangesOf("10.0.0.0/20")
		if child = w.create(child); child.AddressSpace != "cloud" {
			w.Fatalf("the child is in %q", child.AddressSpace)
		}
		sibling := ranged("sibling", "10.0.15.0-10.0.16.9")
		sibling.Parent = prefix.ID
		w.refused(w.tryCreate(sibling), model.ErrOverlap, `pool "child"`)

		w.gets(prefixOf("", 24), "10.0.32.0/24")
		selected := prefixOf("", 24)
		selected.Selector = child.Labels
		inner := w.gets(selected, "10.0.0.0/24")
		grandchild := ranged("grandchild", "10.0.0.0/24")
		grandchild.Parent = inner.ID
		w.create(grandchild)
		node := w.gets(from("grandchild", model.KindNode), "10.0.0.1")
		if holders, err := w.Whois(w.Context(), node.Blocks[0].Addr()); err != nil || len(holders) != 3 || holders[0].ID != node.ID {
			w.Fatalf("the holders are %v: %v", holders, err)
		}

		w.refused(w.Release(w.Context(), prefix.Held()), model.ErrHasChild, "child pool child")
		w.refused(w.FreeWithChildren(w.Context(), []model.Claim{inner.Claim}, nil)[0].Err, model.ErrHasChild, node.ID.String())
		for _, outcome := range w.FreeWithChildren(w.Context(), []model.Claim{prefix.Claim, inner.Claim, node.Claim}, nil) {
			w.ok(outcome.Err)
		}
		w.counts("root", "65536 256 0 65280")
		w.refused(w.tryCreate(sibling), model.ErrClaimNotFound)
	})
}

func TestAChildPoolAndTheReleaseOfItsPrefixNeverBothWin(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("root", "10.0.0.0/16"))
		other := w.process()
		for round := range 15 {
			prefix := w.gets(prefixOf("root", 24), "")
			child := ranged(fmt.Sprint("child", round), prefix.Blocks[0].String())
			child.Parent = prefix.ID
			released := make(chan error)
			go func() { released <- other.Release(w.Context(), prefix.Held()) }()
			if made, freed := w.tryCreate(child), <-released; (made == nil) == (freed == nil) {
				w.Fatalf("making gives %v, and releasing %v", made, freed)
			}
		}
	})
}
