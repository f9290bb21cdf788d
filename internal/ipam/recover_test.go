package ipam_test

import (
	"fmt"
	"io"
	"net/netip"
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

func TestAStoreThatWentBackInTimePicksNothingUntilItHasRecovered(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(lan())
		restore := w.snapshot()
		a := w.gets(from("lan", model.KindNode), "10.0.0.2")
		epochs := []uint64{a.Mark.Epoch}
		for range 2 {
			restore()
			w.Service = w.process()
			w.refused(w.try(from("lan", model.KindNode)), model.ErrRecovering, "gone back in time", "ipam recover")
			w.refused(w.try(nodeAt("lan", "10.0.0.2")), model.ErrRecovering)
			d.Description += "an apply"
			w.ok(w.edit(d))
			w.refused(w.DeletePool(w.Context(), "lan", d.UID), model.ErrRecovering)
			a = w.update(a, from("", model.KindNode))
			status, err := w.Recovery(w.Context())
			w.ok(err)
			w.same(status.Pools[0].Back, []string{"prod"})
			_, err = w.FinishRecovery(w.Context())
			w.ok(err)
			epochs = append(epochs, w.gets(from("lan", model.KindNode), "10.0.0.3").Mark.Epoch)
		}
		if epochs[1] <= epochs[0] || epochs[2] <= epochs[1] {
			w.Fatalf("the epochs are %v", epochs)
		}
	})
}

func TestAMissingAddressShowsARestoreHoweverFarTheRevisionHasMoved(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.Service = w.stranger()
		w.create(lan())
		restore := w.snapshot()
		lost := w.gets(nodeAt("lan", "10.0.0.99"), "")
		restore()
		for range 5 {
			w.gets(from("lan", model.KindNode), "")
		}
		w.Service = w.process()
		w.finds(lost.Held(), model.StatusLost)
		// A plan writes nothing, but its note reaches the apply.
		status, err := w.Recovery(w.Context())
		w.same(fmt.Sprint(len(status.Pools), err), "0 <nil>")
		w.Service = w.process()
		w.refused(w.try(from("lan", model.KindNode)), model.ErrRecovering, "no record of")
		w.update(lost, from("", model.KindNode))
	})
}

func TestAHealthyStoreNeverTrips(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := lan()
		d.KeepHistory = model.Duration(time.Hour)
		d = w.create(d)
		released, shrunk, pruned := w.gets(from("lan", model.KindNode), ""), w.gets(setOf("lan", 3, false), ""), w.gets(from("lan", model.KindNode), "")
		w.allOK(w.Free(w.Context(), []model.Claim{released.Claim}, nil))
		small := w.update(shrunk, setOf("", 1, false))
		finding, err := w.Refresh(w.Context(), released.Held())
		w.ok(err)
		w.refused(finding.Trouble, model.ErrClaimNotFound, "released at 2027-01-15T08:00:00Z by tester, via command")
		w.finds(shrunk.Held(), model.StatusLost)
		w.release(pruned, small)
		w.wait(3 * time.Hour)
		w.release(w.gets(from("lan", model.KindNode), ""))
		w.finds(pruned.Held(), model.StatusLost)
		w.release(w.gets(from("lan", model.KindNode), ""))

		w.ok(w.DeletePool(w.Context(), "lan", d.UID))
		w.release(released)
		w.create(lan())
		w.finds(released.Held(), model.StatusLost)
		w.update(released, from("", model.KindNode))
		w.gets(from("lan", model.KindNode), "10.0.0.3")
	})
}

func TestAClaimIsNeitherRestoredNorDestroyedInTheWrongStore(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		grant := w.gets(from("lan", model.KindNode), "")
		w.prefix += "-typo"
		w.Service = w.process()
		w.refused(w.Release(w.Context(), grant.Held()), model.ErrWrongStore, "state rm")
		_, err := w.Export(w.Context(), io.Discard, nil)
		w.refused(err, model.ErrNoStore)
		_, err = w.Check(w.Context(), nil)
		w.refused(err, model.ErrNoStore)
		w.create(lan())
		_, err = w.Update(w.Context(), grant.Held(), from("", model.KindNode))
		w.refused(err, model.ErrWrongStore)
		w.counts("lan", "253 0 0 253")
	})
}

func TestOnePassOverTheMachinesRestoresNamesThatSwappedAddresses(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		leased := named("lan", model.KindNode, "w1")
		leased.TTL = model.Duration(time.Minute)
		stale := w.byName(leased)
		w.byName(named("lan", model.KindNode, "w2"))
		restore := func(name, address string) error {
			r := named("lan", model.KindNode, name)
			r.Restore = []netip.Prefix{addrs.Host(netip.MustParseAddr(address))}
			_, err := w.ClaimByName(w.Context(), r)
			return err
		}
		w.refused(restore("w1", "10.0.0.9"), model.ErrDiffers)
		w.ok(w.StartRecovery(w.Context()))
		w.wait(time.Hour)
		w.refused(w.Collect(w.Context(), []model.Claim{stale.Claim}, nil)[0].Err, model.ErrRecovering)
		w.ok(restore("w1", "10.0.0.3"))
		w.ok(restore("w2", "10.0.0.2"))
		w.refused(restore("w3", "10.0.0.2"), model.ErrHeld, `"w2"`)
		claims := w.list(model.Filter{})
		w.same(fmt.Sprint(len(claims), claims[0].Addresses(), claims[1].Addresses()), "2 [10.0.0.3] [10.0.0.2]")
	})
}

func TestALostPoolComesBackRecoveringOnceThatWasStarted(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(lan())
		grant := w.gets(from("lan", model.KindNode), "10.0.0.2")
		w.deleteByHand(store.DeleteTree, "")
		w.Service = w.process()
		w.refused(w.edit(d), model.ErrPoolLost, "recover --start")
		w.ok(w.StartRecovery(w.Context()))
		w.ok(w.edit(d))
		w.refused(w.try(from("lan", model.KindNode)), model.ErrRecovering)
		w.update(grant, from("", model.KindNode))
		opened, err := w.FinishRecovery(w.Context())
		w.same(fmt.Sprint(opened, err), "[lan] <nil>")
		w.gets(from("lan", model.KindNode), "10.0.0.3")
		w.create(ranged("later", "10.1.0.1"))
		w.gets(from("later", model.KindNode), "10.1.0.1")
	})
}

func (w *world) repair() {
	w.Helper()
	checkup, err := w.Check(w.Context(), nil)
	if w.ok(err); len(checkup.Problems) == 0 {
		w.Fatal("the check found nothing")
	}
	w.ok(w.Repair(w.Context(), checkup.Problems))
}

func TestARepairKeepsTheAddressesOfRecordsThatAreGone(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.8/29"))
		set, node, group := w.gets(setOf("p", 2, false), ""), w.gets(from("p", model.KindNode), ""), w.gets(groupOf("p", "a", "b", "c"), "")
		w.deleteByHand(store.DeleteTree, "ledgers/p/claims/")
		w.repair()
		w.refused(w.try(from("p", model.KindNode)), model.ErrNoIPs)
		w.finds(set.Held(), model.StatusLost)
		w.same(w.update(set, setOf("", 0, false)).Blocks, set.Blocks)
		w.same(w.update(group, groupOf("", "a", "b", "c")).Blocks, group.Blocks)
		standIn, err := w.Get(w.Context(), node.ID)
		w.ok(err)
		w.allOK(w.Free(w.Context(), []model.Claim{standIn.Claim}, nil))
		w.counts("p", "6 5 0 1")

		// Without its head, the pool goes on from its records, and no witness takes that for a restore.
		w.deleteByHand(store.Delete, "ledgers/p/head")
		w.repair()
		w.gets(from("p", model.KindNode), node.Addresses()[0])
	})
}
