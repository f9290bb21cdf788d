package ipam_test

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

func (w *world) history(f model.HistoryFilter) (actions []model.EventType) {
	w.Helper()
	h, err := w.History(w.Context(), f)
	w.ok(err)
	for _, e := range h.Events {
		actions = append(actions, e.Action)
	}
	return actions
}

func (w *world) holderAt(address string, at time.Time) string {
	w.Helper()
	holders, err := w.WhoisAt(w.Context(), netip.MustParseAddr(address), at)
	if w.ok(err); len(holders) == 0 {
		return "nobody"
	}
	return holders[0].Owner + "/" + holders[0].Name
}

func TestHistoryTellsWhoHeldAnAddressAndOutlivesItsPool(t *testing.T) {
	onBothStores(t, func(w *world) {
		start := w.now()
		d := w.create(ranged("p", "10.0.0.10"))
		w.wait(time.Hour)
		leased := named("p", model.KindNode, "db")
		leased.TTL = model.Duration(time.Minute)
		grant := w.update(w.gets(leased, ""), leased)
		w.wait(time.Hour)
		leased.Owner = "heir"
		grant = w.update(grant, leased)
		w.wait(time.Hour)
		w.allOK(w.Collect(w.Context(), []model.Claim{grant.Claim}, nil))
		w.ok(w.DeletePool(w.Context(), "p", d.UID))

		w.same(w.history(model.HistoryFilter{}), "[pool_created claimed changed collected pool_deleted]")
		w.same(w.history(model.HistoryFilter{Owner: "prod"}), "[claimed changed]")
		w.same(w.history(model.HistoryFilter{Pool: "p", Since: start.Add(2 * time.Hour), Limit: 2}), "[collected pool_deleted]")
		for minutes, want := range map[int]string{30: "nobody", 60: "prod/db", 119: "prod/db", 120: "heir/db", 180: "nobody"} {
			w.same(w.holderAt("10.0.0.10", start.Add(time.Duration(minutes)*time.Minute)), want)
		}
		_, err := w.WhoisAt(w.Context(), grant.Blocks[0].Addr(), start.Add(-time.Second))
		w.refused(err, model.ErrNoHistory, "begins at")

		for _, want := range []string{"[]", "[p]"} {
			pruned, err := w.PruneDeleted(w.Context())
			w.same(fmt.Sprint(pruned, err), want+" <nil>")
			w.wait(401 * 24 * time.Hour)
		}
		w.same(len(w.keys("ledgers/")), 0)
	})
}

func TestAHolderFromBeforeTheKeptHistoryIsStillNamed(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := lan()
		d.KeepHistory = model.Duration(time.Hour)
		w.create(d)
		leaving := w.gets(named("lan", model.KindNode, "leaves"), "10.0.0.2")
		w.gets(named("lan", model.KindNode, "stays"), "10.0.0.3")
		w.wait(3 * time.Hour)
		w.release(leaving)
		w.same(w.history(model.HistoryFilter{}), "[released]")
		w.same(w.holderAt("10.0.0.2", w.now().Add(-time.Hour)), "prod/leaves")
		w.same(w.holderAt("10.0.0.3", w.now().Add(-time.Hour)), "prod/stays")
	})
}

func TestAPoolsStoredSizeIsBounded(t *testing.T) {
	onConsul(t, func(w *world) {
		w.create(ranged("p", "10.0.0.0/8"))
		nodes, sizes := numbered(1000), []int{}
		for round := 1; round <= 110; round++ {
			w.release(w.gets(groupOf("p", nodes...), ""))
			if w.wait(time.Second); round%55 == 0 {
				sizes = append(sizes, len(bytes.Join(slices.Collect(maps.Values(w.keys(""))), nil)))
			}
		}
		if events := len(w.history(model.HistoryFilter{})); events > model.MaxEvents || events < model.MaxEvents*9/10 || sizes[1] > sizes[0]*11/10 {
			w.Fatalf("%d events are kept, and the size went %v", events, sizes)
		}
	})
}

func TestAnImportCarriesEverythingAndArrivesRecovering(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := ranged("p", "10.0.0.10-15")
		d.Quotas = []model.Quota{{Owners: "*", Each: new(addrs.CountOf(6))}}
		w.create(d)
		w.release(w.gets(from("p", model.KindNode), "10.0.0.10"), w.gets(retained(model.KindVIP, "api"), "10.0.0.11"))
		group := w.gets(groupOf("p", "a", "b"), "")
		w.gets(groupOf("p"), "")
		var export bytes.Buffer
		_, err := w.Export(w.Context(), &export, nil)
		w.ok(err)
		history := w.history(model.HistoryFilter{})

		w.wait(time.Minute)
		w.prefix += "-moved"
		w.Service = w.process()
		backup, err := ipam.ReadBackup(&export)
		w.ok(err)
		for _, want := range []string{"{{1 3} []}", "{{0 0} [p]}"} {
			imported, err := w.Import(w.Context(), backup, nil)
			w.ok(err)
			w.same(imported, want)
		}
		w.same(w.history(model.HistoryFilter{}), append(history, model.EventRecoveryStarted))
		_, err = w.WhoisAt(w.Context(), netip.MustParseAddr("10.0.0.15"), w.now().Add(-time.Second))
		w.refused(err, model.ErrNoHistory, "began a recovery")
		w.finds(group.Held(), model.StatusHeld)
		w.refused(w.try(from("p", model.KindNode)), model.ErrRecovering, "export of 2027-01-15T08:00:00Z")
		_, err = w.FinishRecovery(w.Context())
		w.ok(err)
		w.gets(retained(model.KindVIP, "api"), "10.0.0.11")
		w.gets(setOf("p", 3, false), "10.0.0.14 10.0.0.15 10.0.0.10")
	})
}

type emptyLines struct{}

func (emptyLines) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte("\n"), len(p))), nil
}

func TestEndlessEmptyLinesAreNoExport(t *testing.T) {
	if _, err := ipam.ReadBackup(emptyLines{}); !errors.Is(err, model.ErrInvalid) {
		t.Fatal(err)
	}
}
