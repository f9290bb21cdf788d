package chaos

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

const (
	maxHoldings = 4
	maxSetSize  = 4
	leaseLength = model.Duration(2 * time.Second)
)

// worker is one owner. It makes one call at a time, and records what each answer says
// about each address.
type worker struct {
	run      *run
	client   *client
	owner    string
	dice     *rand.Rand
	made     int
	holdings []*holding
}

// holding is a claim as its owner last heard of it.
type holding struct{ model.Claim }

func (h *holding) last() []netip.Prefix { return h.Blocks[len(h.Blocks)-1:] }

func (w *worker) chance(percent int) bool { return w.dice.IntN(100) < percent }

func (w *worker) step() {
	if len(w.holdings) == 0 {
		w.claim(w.newRequest())
		return
	}
	h := w.holdings[w.dice.IntN(len(w.holdings))]
	switch roll := w.dice.IntN(1000); {
	case roll < 5:
		w.editPool()
	case roll < 15:
		w.collect()
	case roll < 50:
		w.renew()
	case roll < 100 && h.Kind == model.KindPrefix && h.TTL == 0:
		w.delegate(h)
	case roll < 250:
		w.update(h)
	case roll < 450:
		w.refresh(h)
	case w.dice.IntN(maxHoldings) < len(w.holdings):
		w.release(h)
	default:
		w.claim(w.newRequest())
	}
}

func (w *worker) ask(c call) reply {
	if w.chance(2) {
		c.CancelAfter = time.Duration(1 + w.dice.Int64N(int64(200*time.Millisecond)))
	}
	begun := w.run.history.now()
	r := w.client.life.Load().ask(c)
	r.span = span{begun, w.run.history.now()}
	w.run.history.count(c, r)
	return r
}

func (w *worker) newRequest() (r model.Request) {
	r.Kind = model.KindNode
	if w.chance(30) {
		r.TTL = leaseLength
	}
	switch roll := w.dice.IntN(100); {
	case roll < 15:
		r.Pool, r.TTL = poolCI, leaseLength
	case roll < 18:
		r.Asked = addrs.Host(contested[0].Range.From())
	case roll < 25:
		r.Kind, r.PrefixLength = model.KindPrefix, 30
	case roll < 45:
		r.Kind, r.Size = model.KindVIPSet, 1+w.dice.IntN(maxSetSize)
	case roll < 55:
		r.Kind = model.KindVIP
	}
	return r
}

func (w *worker) claim(request model.Request) {
	w.made++
	request.Owner, request.Name = w.owner, fmt.Sprintf("%s.%d", w.owner, w.made)
	c := call{Verb: verbClaim, Request: request}
	if w.chance(10) {
		c.Verb = verbClaimByName
	}
	r := w.ask(c)
	w.run.history.noteName(request.Name, r.result, r.Code == "")
	if r.Code == "" {
		w.holdings = append(w.holdings, &holding{r.Claim})
		w.run.history.record(r.span, granted, &r.Claim, r.Claim.Blocks)
	}
}

func (w *worker) update(h *holding) {
	request, count := model.Request{Spec: h.Spec}, 1
	switch h.Kind {
	case model.KindVIPSet:
		count = 1 + w.dice.IntN(maxSetSize)
		request.Size = count
	case model.KindNode, model.KindVIP:
		count = 1 + w.dice.IntN(len(addrs.Families))
		request.Families = addrs.Families[:count]
	case model.KindPrefix:
	}
	kept := min(count, len(h.Blocks))
	r, history := w.ask(call{Verb: verbUpdate, Held: h.Held(), Request: request}), w.run.history
	history.noteName(h.Name, r.result, true)
	switch {
	case r.Code == "":
		if len(r.Claim.Blocks) != count || !slices.Equal(r.Claim.Blocks[:kept], h.Blocks[:kept]) {
			history.violate("renumbered: claim %s held %v, asked for %d, and got %v", h.ID, h.Blocks, count, r.Claim.Blocks)
		}
		if r.Claim.Revision == 1 {
			history.record(r.span, missed, &h.Claim, h.Blocks[:1])
		}
		history.record(r.span, granted, &r.Claim, r.Claim.Blocks)
		history.record(r.span, released, &h.Claim, h.Blocks[kept:])
		h.Claim = r.Claim
	case r.inDoubt():
		history.record(r.span.openEnded(), restored, &h.Claim, h.Blocks[:kept])
		history.record(r.span.openEnded(), released, &h.Claim, h.Blocks[kept:])
	case r.Code == model.ErrTaken || r.Code == model.ErrNotOffered:
		// An attempt whose reply was lost may have shrunk the claim before it was collected.
		history.record(r.span.openEnded(), released, &h.Claim, h.Blocks[kept:])
		if r.Code == model.ErrTaken {
			history.record(r.span, missed, &h.Claim, h.last())
		}
	}
}

func (w *worker) refresh(h *holding) {
	switch r := w.ask(call{Verb: verbRefresh, Held: h.Held()}); {
	case r.Code != "":
	case r.Status == model.StatusLost || r.Status == model.StatusTaken:
		w.run.history.record(r.span, missed, &h.Claim, h.last())
	default:
		w.run.history.record(r.span, seen, &h.Claim, h.Blocks)
	}
}

func (w *worker) release(h *holding) {
	r := w.ask(call{Verb: verbRelease, Held: h.Held()})
	switch {
	case r.Code == "":
		w.run.history.record(r.span, released, &h.Claim, h.Blocks)
		w.run.history.noteName(h.Name, r.result, false)
		w.holdings = slices.DeleteFunc(w.holdings, func(other *holding) bool { return other == h })
	case r.inDoubt():
		w.run.history.record(r.span.openEnded(), released, &h.Claim, h.Blocks)
	case r.Code == model.ErrHasChild:
		w.ask(call{Verb: verbDeletePool, Pool: childOf(h)})
	}
}

func (w *worker) renew() {
	r := w.ask(call{Verb: verbRenew, Request: model.Request{Spec: model.Spec{Owner: w.owner}}})
	for _, each := range r.Each {
		i := slices.IndexFunc(w.holdings, func(h *holding) bool { return h.ID == each.Claim.ID })
		if i >= 0 && each.Code == "" {
			// After an update in doubt, the store may have more or fewer addresses than the owner knows.
			known := w.holdings[i].Blocks
			w.run.history.record(r.span, renewed, &each.Claim, known[:min(len(known), len(each.Claim.Blocks))])
		}
	}
}

// collect is `ipam gc --yes` on one pool.
func (w *worker) collect() {
	pool := w.run.pools[w.dice.IntN(len(w.run.pools))]
	var expired []model.Claim
	for _, each := range w.ask(call{Verb: verbListExpired, Pool: model.Definition{Name: pool.Name, Ranges: pool.Ranges}}).Each {
		expired = append(expired, each.Claim)
	}
	if len(expired) == 0 {
		return
	}
	r := w.ask(call{Verb: verbCollect, Judged: expired})
	for i, claim := range expired {
		during := r.span
		// Even a claim that is reported as spared may have been freed by an attempt whose reply was lost, and restored since.
		if r.Code != "" || r.Each[i].Code != "" {
			during = during.openEnded()
		}
		w.run.history.record(during, collected, &claim, claim.Blocks)
	}
}
