package ipam_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
)

func retained(kind model.Kind, name string) model.Request {
	r := named("p", kind, name)
	r.Retain = model.Duration(24 * time.Hour)
	return r
}

func TestARetainedAddressIsForItsNameUntilItsTimeIsUp(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.1-2"))
		api := retained(model.KindVIP, "api")
		older, newer := w.gets(api, "10.0.0.1"), w.gets(api, "10.0.0.2")
		w.release(older)
		w.wait(time.Minute)
		w.release(newer, newer)
		w.same(w.list(model.Filter{})[0].Status(w.now()), model.StatusRetained)
		w.refused(w.try(retained(model.KindNode, "api")), model.ErrNoIPs)
		w.refused(w.try(nodeAt("p", "10.0.0.1")), model.ErrHeld, "retained until")
		w.Service = w.process()
		again := w.gets(named("p", model.KindVIP, "api"), "10.0.0.2")
		w.release(newer)
		w.finds(again.Held(), model.StatusHeld)

		w.wait(24 * time.Hour)
		w.counts("p", "2 1 0 1")
		w.same(len(w.list(model.Filter{})), 1)
		w.release(w.gets(retained(model.KindNode, "db"), "10.0.0.1"), again)
		d.Ranges = rangesOf("10.0.0.2")
		w.ok(w.edit(d))
		w.release(w.gets(retained(model.KindNode, "db"), "10.0.0.2"))
		w.ok(w.DeletePool(w.Context(), "p", d.UID))
	})
}

func TestARetainedClaimIsFoundInWhicheverPoolItIs(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("a", "10.0.0.1-9", model.Kinds...))
		w.create(ranged("p", "10.0.1.1-9", model.Kinds...))
		group := retained(model.KindNodeGroup, "workers")
		group.Nodes = []string{"a", "b", "c"}
		w.release(w.gets(group, "10.0.1.1 10.0.1.2 10.0.1.3"))
		script := retained(model.KindNode, "vm")
		w.allOK(w.Free(w.Context(), []model.Claim{w.byName(script).Claim}, nil))

		w.Service = w.process()
		group.Pool, group.Nodes, script.Pool = "", []string{"b", "d"}, ""
		grown := w.gets(group, "10.0.1.2 10.0.1.5")
		group.Nodes = []string{"b", "c", "d"}
		w.same(w.update(grown, group).Blocks, "[10.0.1.2/32 10.0.1.3/32 10.0.1.5/32]")
		vm := w.byName(script)
		w.same(vm.Addresses(), "[10.0.1.4]")

		// One that does not fit stays retained, and a release by hand frees it.
		w.allOK(w.Free(w.Context(), []model.Claim{vm.Claim}, nil))
		script.Pool = "a"
		w.same(w.byName(script).Blocks, "[10.0.0.1/32]")
		w.counts("p", "9 5 0 4")
		w.allOK(w.Free(w.Context(), w.list(model.Filter{Pool: "p", Name: "vm"}), nil))
		w.counts("p", "9 4 0 5")
	})
}

func TestTwoCreatesNeverShareARetainedClaim(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.1-200"))
		for round := range 8 {
			r := retained(model.KindVIP, fmt.Sprint("api", round))
			old := w.gets(r, "")
			w.release(old)
			if claims := w.claimAtOnce(2, 2, r); !slices.ContainsFunc(claims, func(c model.Claim) bool { return c.Blocks[0] == old.Blocks[0] }) {
				w.Fatalf("nobody got %s", old.Blocks[0])
			}
		}
	})
}
