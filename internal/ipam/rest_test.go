package ipam_test

import (
	"fmt"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
)

func leasedFor(pool string, ttl time.Duration) model.Request {
	r := named(pool, model.KindNode, "leased")
	r.TTL = model.Duration(ttl)
	return r
}

func (w *world) collectExpired() {
	w.allOK(w.Collect(w.Context(), w.list(model.Filter{Expired: true}), nil))
}

func TestAnAddressThatWasTakenFromItsHolderIsTheVeryLastToBePicked(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("p", "10.0.0.1-4", model.KindNode))
		lost := w.gets(leasedFor("p", time.Minute), "10.0.0.1")
		second, third, fourth := w.gets(from("p", model.KindNode), ""), w.gets(from("p", model.KindNode), ""), w.gets(from("p", model.KindNode), "")
		w.wait(time.Hour)
		w.collectExpired()
		for _, grant := range []model.Grant{fourth, second, third} {
			w.wait(time.Minute)
			w.release(grant)
		}
		for _, want := range []string{"10.0.0.4", "10.0.0.2", "10.0.0.3"} {
			w.gets(from("", model.KindNode), want)
		}
		w.create(ranged("q", "10.0.1.1", model.KindNode))
		w.gets(from("", model.KindNode), "10.0.1.1")
		w.finds(lost.Held(), model.StatusLost)
		w.gets(from("", model.KindNode), "10.0.0.1")
	})
}

func TestWithinDoesNotLeadBackToAFreedAddress(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		node, vip := from("lan", model.KindNode), from("lan", model.KindVIP)
		node.Within, vip.Within = rangesOf("10.0.0.20-250"), rangesOf("10.0.0.2-9")
		freed := w.gets(node, "10.0.0.20")
		w.gets(vip, "10.0.0.2")
		w.release(freed)
		w.gets(node, "10.0.0.21")
		standings, err := w.Standings(w.Context(), freed.Blocks[0].Addr())
		w.ok(err)
		w.same(standings[0].State, model.StateResting)
		w.wait(25 * time.Hour)
		w.gets(vip, "10.0.0.3")
		w.gets(node, "10.0.0.20")
	})
}

func TestOneWrongClockHarmsNoClaim(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := ranged("p", "10.0.0.1")
		d.ReclaimExpired = true
		w.create(d)
		w.storeAhead = -3 * time.Hour
		grant := w.gets(leasedFor("p", 2*time.Hour), "")
		for _, w.storeAhead = range []time.Duration{0, 3 * time.Hour} {
			w.collectExpired()
			w.refused(w.try(from("p", model.KindNode)), model.ErrNoIPs)
		}
		w.wait(2*time.Hour + time.Second)
		w.gets(from("p", model.KindNode), grant.Addresses()[0])
	})
}

func TestOnlyARenewalWithATTLShortensALease(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(lan())
		r := leasedFor("lan", time.Hour)
		grant := w.byName(r)
		for _, ttl := range []time.Duration{7 * 24 * time.Hour, 2 * time.Hour} {
			outcomes, err := w.Renew(w.Context(), "prod", model.Duration(ttl))
			w.ok(err)
			w.allOK(outcomes)
			r.Labels = model.Labels{"ttl": ttl.String()}
			again := w.byName(r)
			w.same(fmt.Sprint(again.ExpiresAt, again.Labels), fmt.Sprint(w.now().Add(ttl), r.Labels))
		}
		w.same(w.update(grant, r).ExpiresAt, w.now().Add(2*time.Hour))
	})
}

func TestAnExpiredSetDoesNotReclaimItself(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := ranged("p", "10.0.0.1-4")
		d.ReclaimExpired = true
		w.create(d)
		r := setOf("p", 3, false)
		r.TTL = model.Duration(time.Minute)
		set := w.gets(r, "")
		w.wait(time.Hour)
		r.Size = 6
		_, err := w.Update(w.Context(), set.Held(), r)
		w.refused(err, model.ErrNoIPs)
		w.finds(set.Held(), model.StatusExpired)
	})
}
