package ipam_test

import (
	"errors"
	"net/netip"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

func (w *world) deleteByHand(verb store.Verb, key string) { w.byHand(store.Op{Verb: verb, Key: key}) }

func TestTheHoldersAddressesWinOverAnOlderRecord(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10-20"))
		small := w.gets(setOf("p", 2, false), "10.0.0.10 10.0.0.11")
		large, err := w.Update(w.Context(), small.Held(), setOf("", 4, false))
		w.ok(err)
		w.finds(small.Held(), model.StatusHeld)

		// The record goes back to two addresses, as after a snapshot restore.
		_, err = w.Update(w.Context(), large.Held(), setOf("", 2, false))
		w.ok(err)
		w.finds(large.Held(), model.StatusLost)
		again, err := w.Update(w.Context(), large.Held(), setOf("", 0, false))
		if w.ok(err); !slices.Equal(again.Blocks, large.Blocks) {
			w.Fatalf("%v became %v", large.Blocks, again.Blocks)
		}
	})
}

func TestAReleaseGoesByTheRecordAndNotByWhatWasLastSeen(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10-20"))
		refreshed := func() model.Held {
			grant := w.gets(setOf("p", 2, false), "")
			held := grant.Held()
			w.finds(held, model.StatusHeld)
			return held
		}
		unchanged := refreshed()
		w.ok(w.Release(w.Context(), unchanged))
		w.ok(w.Release(w.Context(), unchanged))

		grown, handedOver, heir := refreshed(), refreshed(), setOf("", 0, false)
		heir.Owner = "heir"
		_, growErr := w.Update(w.Context(), grown, setOf("", 4, false))
		_, err := w.Update(w.Context(), handedOver, heir)
		w.ok(errors.Join(growErr, err))
		w.ok(w.Release(w.Context(), handedOver))
		w.ok(w.Release(w.Context(), grown))
		w.counts("p", "11 2 0 9")
	})
}

func TestAClaimIsTakenByAPoolThatItsRangeMovedTo(t *testing.T) {
	onBothStores(t, func(w *world) {
		old := w.create(ranged("old", "10.0.0.10-20"))
		grant := w.gets(from("old", model.KindNode), "10.0.0.10")
		held := grant.Held()
		held.AddressSpace = model.DefaultAddressSpace
		w.release(grant)
		old.Ranges = rangesOf("10.0.0.20")
		w.ok(w.edit(old))
		w.finds(held, model.StatusLost)
		_, err := w.Update(w.Context(), held, from("", model.KindNode))
		w.refused(err, model.ErrNotOffered, "-replace")

		w.create(ranged("new", "10.0.0.10-19"))
		rival := w.gets(from("new", model.KindNode), "10.0.0.10")
		w.finds(held, model.StatusTaken)
		w.ok(w.DeletePool(w.Context(), "old", old.UID))
		_, err = w.Update(w.Context(), held, from("", model.KindNode))
		w.refused(err, model.ErrTaken, rival.ID.String())
		w.release(grant)
		w.finds(rival.Held(), model.StatusHeld)
	})
}

func TestAClaimWhoseKeyWasDeletedKeepsItsAddress(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10"))
		grant := w.gets(from("p", model.KindNode), "10.0.0.10")
		w.deleteByHand(store.DeleteTree, "ledgers/p/claims/")
		w.refused(w.try(from("p", model.KindNode)), model.ErrNoIPs)
		w.finds(grant.Held(), model.StatusLost)
		_, err := w.Update(w.Context(), grant.Held(), from("", model.KindNode))
		w.ok(err)
		w.finds(grant.Held(), model.StatusHeld)
		w.deleteByHand(store.DeleteTree, "ledgers/p/claims/")
		w.release(grant)
		w.counts("p", "1 0 0 1")
	})
}

func TestAnEmptyHeadIsNeverStartedOverClaims(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.10"))
		grant := w.gets(from("p", model.KindNode), "10.0.0.10")
		w.deleteByHand(store.Delete, "pools/p")
		w.deleteByHand(store.Delete, "ledgers/p/head")
		w.Service = w.process()
		d.Frozen = true
		w.refused(w.edit(d), model.ErrDamaged, "though the pool has claims")
		w.ok(w.Repair(w.Context(), []model.Problem{{Pool: "p", Repairable: true}}))
		w.ok(w.edit(d))
		w.finds(grant.Held(), model.StatusHeld)
	})
}

func TestAPoolThatLostItsWholeLedgerIsRepairedIntoRecovery(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.10"))
		grant := w.gets(from("p", model.KindNode), "10.0.0.10")
		w.deleteByHand(store.DeleteTree, "ledgers/p/")
		w.refused(w.try(from("p", model.KindNode)), model.ErrDamaged)
		checkup, err := w.Check(w.Context(), nil)
		w.ok(err)
		w.ok(w.Repair(w.Context(), checkup.Problems))
		w.refused(w.try(from("p", model.KindNode)), model.ErrRecovering)
		_, err = w.Update(w.Context(), grant.Held(), from("", model.KindNode))
		w.ok(err)
	})
}

func TestAPoolWhoseKeysWereDeletedComesBackFrozen(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(ranged("p", "10.0.0.10-20", model.KindNode))
		grant := w.gets(from("", model.KindNode), "10.0.0.10")
		w.deleteByHand(store.Delete, "pools/p")
		w.deleteByHand(store.DeleteTree, "ledgers/p/")
		w.Service = w.process()
		w.finds(grant.Held(), model.StatusLost)
		w.refused(w.tryCreate(ranged("q", "10.0.0.10-20")), model.ErrDamaged, "only 0 can be seen")
		w.refused(w.edit(d), model.ErrPoolLost, "frozen = true")
		d.Frozen = true
		w.ok(w.edit(d))
		w.refused(w.try(nodeAt("p", "10.0.0.11")), model.ErrFrozen)
		_, err := w.Update(w.Context(), grant.Held(), from("", model.KindNode))
		w.ok(err)
		restore := from("p", model.KindNode)
		restore.Name, restore.Restore = "vm", []netip.Prefix{netip.MustParsePrefix("10.0.0.11/32")}
		_, err = w.ClaimByName(w.Context(), restore)
		w.ok(err)
		w.counts("p", "11 2 0 9")
	})
}
