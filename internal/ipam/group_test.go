package ipam_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

func groupOf(pool string, nodes ...string) model.Request {
	r := named(pool, model.KindNodeGroup, "workers")
	r.Nodes = nodes
	return r
}

func numbered(n int) (nodes []string) {
	for i := range n {
		nodes = append(nodes, fmt.Sprint("worker-", i+1))
	}
	return nodes
}

func pinned(r model.Request, node, address string) model.Request {
	r.Pinned = map[string]netip.Addr{node: netip.MustParseAddr(address)}
	return r
}

func TestAGroupServesPinsFirstAndTheRestInNaturalOrder(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.1-6"))
		w.refused(w.try(groupOf("p", numbered(7)...)), model.ErrNoIPs, "7 free IPv4 addresses")
		r := pinned(groupOf("p", "w-10", "w-2", "w-9"), "w-9", "10.0.0.1")
		group := w.gets(r, "10.0.0.2 10.0.0.1 10.0.0.3")
		w.refused(w.try(r), model.ErrHeld, `node "w-9" of group "workers"`)
		listed := w.list(model.Filter{Owner: "prod", Name: "w-10", Kind: model.KindNode})
		w.same(fmt.Sprint(len(listed), listed[0].ID == group.ID, listed[0].Addresses(), listed[0].Group), "1 true [10.0.0.3]workers")
		w.refused(w.Free(w.Context(), listed, nil)[0].Err, model.ErrInvalid, "only with its group")

		_, err := w.Update(w.Context(), group.Held(), pinned(r, "w-2", "10.0.0.3"))
		w.refused(err, model.ErrInvalid, `address of node "w-10"`)
		group = w.update(group, pinned(r, "w-2", "10.0.0.6"))
		w.same(group.Addresses(), "[10.0.0.6 10.0.0.1 10.0.0.3]")
		group = w.update(group, groupOf(""))
		w.finds(group.Held(), model.StatusHeld)
		w.release(group)
	})
}

func TestForAnHourARemovedNodesAddressIsOnlyItsOwn(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.1-2"))
		group := w.update(w.gets(groupOf("p", "a", "b"), ""), groupOf("", "a"))
		w.counts("p", "2 1 1 0")
		w.wait(59 * time.Minute)
		w.refused(w.try(from("p", model.KindNode)), model.ErrNoIPs, "cooling")
		w.refused(w.try(nodeAt("p", "10.0.0.2")), model.ErrNotOffered, "left its group")
		_, err := w.Update(w.Context(), group.Held(), groupOf("", "a", "c"))
		w.refused(err, model.ErrNoIPs)
		both := w.update(group, groupOf("", "a", "b"))
		w.same(both.Addresses(), "[10.0.0.1 10.0.0.2]")
		w.update(both, groupOf("", "a"))
		w.wait(61 * time.Minute)
		w.gets(from("p", model.KindNode), "10.0.0.2")
		_, err = w.Update(w.Context(), both.Held(), groupOf("", "a", "b"))
		w.refused(err, model.ErrTaken, `node "b"`, "renumber only that node")
		w.same(w.history(model.HistoryFilter{Name: "b"}), "[claimed released claimed released]")
	})
}

func TestAScatteredGroupIsStagedAndIsAllOrNothing(t *testing.T) {
	onConsul(t, func(w *world) {
		w.create(ranged("p", "10.0.0.0-10.0.31.255"))
		var holes []model.Claim
		for _, c := range w.claimAtOnce(1, 32*256, from("p", model.KindNode)) {
			if c.Blocks[0].Addr().As4()[3]%64 == 7 {
				holes = append(holes, c)
			}
		}
		w.allOK(w.Free(w.Context(), holes, nil))
		// Another claim comes in between the steps, and leaves too few.
		var intruder model.Grant
		other, commits := w.process(), 0
		w.beforeCommit = func() {
			if commits++; commits == 2 {
				intruder, _ = other.Claim(w.Context(), nodeAt("p", holes[0].Addresses()[0]))
				for i := 1; intruder.ID.IsZero(); i++ {
					intruder, _ = other.Claim(w.Context(), nodeAt("p", holes[i].Addresses()[0]))
				}
			}
		}
		r := groupOf("p", numbered(128)...)
		r.Retain = model.Duration(time.Hour)
		w.refused(w.try(r), model.ErrNoIPs)
		w.beforeCommit = nil
		w.counts("p", "8192 8065 0 127")
		w.same(w.history(model.HistoryFilter{Name: "workers"}), "[]")

		w.release(intruder)
		group := w.gets(r, "")
		if !slices.IsSortedFunc(group.Blocks, func(a, b netip.Prefix) int { return a.Addr().Compare(b.Addr()) }) {
			w.Fatalf("the addresses do not rise: %v", group.Blocks)
		}
		w.release(group)
		group = w.gets(r, strings.Join(group.Addresses(), " "))
		w.release(group)
		w.wait(2 * time.Hour)
		w.counts("p", "8192 8064 0 128")
		w.gets(from("p", model.KindNode), "")
		w.counts("p", "8192 8065 0 127")
	})
}

func TestAThousandNodesTakeFewRequests(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "fd00::/64"))
		w.Service = w.process()
		w.requests.Store(0)
		group := w.gets(groupOf("p", numbered(model.MaxEntries)...), "")
		w.finds(group.Held(), model.StatusHeld)
		if requests := w.requests.Load(); requests > 6 {
			w.Fatalf("a create and a refresh took %d requests", requests)
		}
		others := numbered(2 * model.MaxEntries)[model.MaxEntries:]
		w.release(w.update(group, groupOf("", others...)))
	})
}

func TestNodeClaimsMergeIntoAGroupAndKeepTheirAddresses(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		nodes, before := numbered(70), map[string]netip.Prefix{}
		var ids []string
		for _, node := range slices.Backward(nodes) {
			grant := w.gets(named("lan", model.KindNode, node), "")
			ids, before[node] = append(ids, grant.ID.String()), grant.Blocks[0]
		}
		_, err := w.FindGroup(w.Context(), ids[0]+","+w.gets(from("lan", model.KindVIP), "").ID.String())
		w.refused(err, model.ErrInvalid, "only node claims")
		imported, err := w.FindGroup(w.Context(), strings.Join(ids, ","))
		w.ok(err)
		w.finds(imported.Held(), model.StatusMerging)
		group := w.update(imported, groupOf("", nodes[1:]...))
		delete(before, nodes[0])
		w.same(group.NodeBlocks(), before)
		w.finds(group.Held(), model.StatusHeld)
		w.counts("lan", "253 70 1 182")
	})
}

// Random changes of groups, sets and nodes, with retention and quotas, change no address that
// stays, and the history replays to exactly what is held.
func TestRandomChangesReplayFromTheHistory(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := ranged("p", "10.0.0.1-60")
		d.Quotas = []model.Quota{{Owners: "o*", Each: new(addrs.CountOf(18)), Total: new(addrs.CountOf(45))}}
		w.create(d)
		random, processes := rand.New(rand.NewPCG(1, 2)), []*ipam.Service{w.Service, w.process()}
		held := map[string]model.Grant{}
		for range 500 {
			w.Service = processes[random.IntN(2)]
			w.wait(time.Duration(random.IntN(600)) * time.Second)
			r := named("p", []model.Kind{model.KindNodeGroup, model.KindNodeGroup, model.KindVIPSet, model.KindNode}[random.IntN(4)], fmt.Sprint("n", random.IntN(2)))
			r.Owner, r.Retain = fmt.Sprint("o", random.IntN(3)), model.Duration(time.Duration(5*random.IntN(2))*time.Hour)
			switch r.Kind {
			case model.KindNodeGroup:
				r.Nodes = slices.DeleteFunc(numbered(8), func(string) bool { return random.IntN(2) == 0 })
			case model.KindVIPSet:
				r.Size = 1 + random.IntN(4)
			}
			key := fmt.Sprint(r.Kind, r.Owner, r.Name)
			before, exists := held[key]
			if exists && random.IntN(3) == 0 {
				w.release(before)
				delete(held, key)
				continue
			}
			grant := w.Claim
			if exists {
				grant = func(ctx context.Context, r model.Request) (model.Grant, error) {
					return w.Update(ctx, before.Held(), r)
				}
			}
			after, err := grant(w.Context(), r)
			if errors.Is(err, model.ErrNoIPs) {
				continue
			}
			w.ok(err)
			held[key] = after
			for node, block := range after.NodeBlocks() {
				if exists && cmp.Or(before.NodeBlocks()[node], block) != block {
					w.Fatalf("%s of %s was renumbered", node, key)
				}
			}
		}
		history, err := w.History(w.Context(), model.HistoryFilter{})
		w.ok(err)
		for a := netip.MustParseAddr("10.0.0.1"); a.As4()[3] <= 60; a = a.Next() {
			claims, err := w.Whois(w.Context(), a)
			w.ok(err)
			replayed := model.HolderAt(a, w.now(), history.Events, nil)
			if (replayed == nil) != (len(claims) == 0) || (replayed != nil && (replayed.Claim != claims[0].ID || replayed.Name != claims[0].Name)) {
				w.Fatalf("%s is held by %v, and by the history by %+v", a, claims, replayed)
			}
		}
		for _, grant := range held {
			finding, err := w.Refresh(w.Context(), grant.Held())
			w.same(fmt.Sprint(finding.Status, err), "held<nil>")
		}
	})
}
