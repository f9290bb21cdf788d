package ipam_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

func TestCountsAgreeWithWhatCanBePickedAndWhatIsHeld(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("vips", "10.1.0.254-10.1.1.1", model.KindVIP, model.KindVIPSet))
		w.gets(setOf("vips", 2, false), "")
		w.counts("vips", "2 2 0 0")
		w.create(ranged("any", "10.2.0.0/15"))
		w.gets(prefixOf("any", 16), "10.2.0.0/16")
		w.counts("any", "131071 65536 0 65535")
	})
}

func TestOneNameHasOneClaimWhicheverPoolsAreAskedAtOnce(t *testing.T) {
	onBothStores(t, func(w *world) {
		processes := []*ipam.Service{w.process(), w.process()}
		// Past 32 pools a transaction cannot watch them all.
		for pools := range 34 {
			if w.create(ranged(fmt.Sprint("p", pools), fmt.Sprintf("10.0.%d.0/24", pools))); pools != 1 && pools != 33 {
				continue
			}
			for round := range 12 {
				name := fmt.Sprint("vm", pools, "-", round)
				var running sync.WaitGroup
				errs := make([]error, 2)
				for i, service := range processes {
					running.Go(func() { _, errs[i] = service.ClaimByName(w.Context(), named(fmt.Sprint("p", i), model.KindNode, name)) })
				}
				running.Wait()
				w.refused(errors.Join(errs...), model.ErrDiffers)
				w.same(len(w.list(model.Filter{Owner: "prod", Name: name})), 1)
			}
		}
	})
}

func TestAPoolThatCannotBeUsedStopsOnlyWorkOnItself(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.create(ranged("a", "10.0.0.0/24", model.KindNode))
		w.create(ranged("b", "10.0.1.0/24", model.KindNode))
		w.gets(leasedFor("b", time.Hour), "")
		sound := w.keys("")
		for _, fault := range []struct {
			key, value string
			code       model.Code
		}{
			{"ledgers/a/head", "{", model.ErrDamaged},
			{"pools/a", strings.Replace(string(sound["pools/a"]), "{", `{"features":["later"],`, 1), model.ErrNewerFormat},
		} {
			w.byHand(store.Op{Verb: store.Put, Key: fault.key, Value: []byte(fault.value)})
			w.Service = w.process()
			w.refused(w.try(from("a", model.KindNode)), fault.code)
			w.same(w.gets(from("", model.KindNode), "").ID.Pool(), "b")
			outcomes, _ := w.Renew(w.Context(), "prod", 0)
			w.same(fmt.Sprint(len(outcomes), outcomes[0].Err), "1 <nil>")
			reports, err := w.Reports(w.Context(), model.PoolFilter{})
			w.refused(err, fault.code)
			w.same(fmt.Sprint(len(reports), model.IsFatal(err)), "1 false")
			w.byHand(store.Op{Verb: store.Put, Key: fault.key, Value: sound[fault.key]})
		}
	})
}

func TestFieldsOfALaterReleaseSurviveEveryWrite(t *testing.T) {
	onBothStores(t, func(w *world) {
		d := w.create(lan())
		grant := w.gets(from("lan", model.KindNode), "")
		keys := []string{"catalog", "pools/lan", "ledgers/lan/claims/" + grant.ID.Serial().String()}
		const later = `"later":{"n":18446744073709551616}`
		for _, key := range keys {
			w.byHand(store.Op{Verb: store.Put, Key: key, Value: slices.Concat([]byte("{"+later+","), w.keys("")[key][1:])})
		}
		w.Service, d.Description = w.process(), "edited"
		w.ok(w.edit(d))
		w.update(grant, named("", model.KindNode, "renamed"))
		for _, key := range keys {
			if value := string(w.keys("")[key]); !strings.HasSuffix(value, later+"}") {
				w.Errorf("%s is %s", key, value)
			}
		}
	})
}

func TestMessagesLeadWithTheLikeliestCause(t *testing.T) {
	onBothStores(t, func(w *world) {
		for i := range 12 {
			w.create(ranged(fmt.Sprint("a", i), fmt.Sprint("10.0.0.", i), model.KindNode))
		}
		d := ranged("z", "10.9.0.0/24")
		d.Namespace = "ml"
		w.create(d)
		w.refused(w.try(nodeAt("", "10.9.0.7")), model.ErrNoPool, "claim:\n  z: it serves only")
		r := from("", model.KindNode)
		r.Namespace = "ML"
		if warning := w.gets(r, "10.0.0.0").Warning; !strings.Contains(warning, `Did you mean "ml"`) {
			w.Fatalf("the warning is %q", warning)
		}

		w.create(ranged("ci", "10.8.0.1-14"))
		r = from("ci", model.KindNode)
		for i := range 12 {
			r.Owner = fmt.Sprint("ci-", i+1)
			w.gets(r, "")
		}
		w.gets(setOf("ci", 2, false), "")
		w.refused(w.try(r), model.ErrNoIPs, "Largest owners: ci-1 to ci-12 (12), prod (2).")
	})
}
