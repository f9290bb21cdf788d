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
	retention   = model.Duration(5 * time.Second)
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
	// patient is set while no call may be cancelled.
	patient bool
}

// holding is a claim as its owner last heard of it.
type holding struct {
	model.Claim
	mark model.Mark
	// inDoubt is set once a change may have happened without the owner hearing of it.
	inDoubt bool
}

func (h *holding) held() model.Held {
	held := h.Held()
	held.Mark = h.mark
	return held
}

// request asks for the holding's like, with count addresses.
func (h *holding) request(count int) model.Request {
	r := model.Request{Spec: h.Spec}
	switch h.Kind {
	case model.KindVIPSet:
		r.Size = count
	case model.KindNodeGroup:
		r.Nodes = nodeNames(count)
	case model.KindNode, model.KindVIP:
		r.Families = addrs.Families[:count]
	case model.KindPrefix:
		r.PrefixLength = h.Blocks[0].Bits()
	}
	return r
}

func nodeNames(count int) (names []string) {
	for i := range count {
		names = append(names, fmt.Sprint("node-", i))
	}
	return names
}

func (h *holding) last() []netip.Prefix { return h.Blocks[len(h.Blocks)-1:] }

func (w *worker) chance(percent int) bool { return w.dice.IntN(100) < percent }

// forgetGone keeps the worker from coming back for an address that may be another's by now.
func (w *worker) forgetGone() {
	w.holdings = slices.DeleteFunc(w.holdings, func(h *holding) bool {
		if h.isGone() {
			w.run.history.shutDown(h.ID, h.Blocks)
		}
		return h.isGone()
	})
}

func (w *worker) step() {
	editsPools := w.run.Restores == 0
	if !editsPools {
		w.forgetGone()
	}
	if len(w.holdings) == 0 {
		w.claim(w.newRequest())
		return
	}
	h := w.holdings[w.dice.IntN(len(w.holdings))]
	switch roll := w.dice.IntN(1000); {
	case roll < 5 && editsPools:
		w.editPool()
	case roll < 15:
		w.collect()
	case roll < 50:
		w.renew()
	case roll < 100 && h.Kind == model.KindPrefix && h.TTL == 0 && editsPools:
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
	if w.chance(2) && !w.patient {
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
	} else if w.chance(15) {
		r.Retain = retention
	}
	switch roll := w.dice.IntN(100); {
	case roll < 15:
		r.Pool, r.TTL, r.Retain = poolCI, leaseLength, 0
	case roll < 18:
		r.Asked = addrs.Host(contested[0].Range.From())
	case roll < 25:
		r.Kind, r.PrefixLength = model.KindPrefix, 30
	case roll < 40:
		r.Kind, r.Size = model.KindVIPSet, 1+w.dice.IntN(maxSetSize)
	case roll < 50:
		r.Kind = model.KindVIP
	case roll < 65:
		r.Kind, r.Nodes, r.TTL = model.KindNodeGroup, nodeNames(1+w.dice.IntN(maxSetSize)), 0
	}
	if r.TTL == 0 && r.Kind != model.KindPrefix && !r.Asked.IsValid() && w.chance(20) {
		r.Pool = poolCapped
	}
	return r
}

func (w *worker) claim(request model.Request) {
	w.made++
	request.Owner, request.Name = w.owner, fmt.Sprintf("%s.%d", w.owner, w.made)
	w.create(request)
}

func (w *worker) create(request model.Request) reply {
	c := call{Verb: verbClaim, Request: request}
	if w.chance(10) && request.Kind != model.KindNodeGroup {
		c.Verb = verbClaimByName
	}
	r := w.ask(c)
	w.run.history.noteName(request.Name, r.result, r.Code == "")
	if r.Code == "" {
		h := &holding{}
		w.holdings = append(w.holdings, h)
		w.accept(h, r)
	}
	return r
}

// accept makes a grant the holding's, and checks it against the owner's quota.
func (w *worker) accept(h *holding, r reply) {
	grew := len(r.Claim.Blocks) > len(h.Blocks)
	h.Claim, h.mark = r.Claim, r.Mark
	w.run.history.record(r.span, granted, &h.Claim, h.Blocks)
	if w.run.Restores > 0 {
		w.run.history.boot(&h.Claim)
	}
	used := 0
	for _, other := range w.holdings {
		if other.ID.Pool() == poolCapped && !other.inDoubt {
			used += len(other.Blocks)
		}
	}
	if grew && h.ID.Pool() == poolCapped && used > quotaEach {
		w.run.history.violate("over quota: %s holds %d addresses with %s", w.owner, used, h.ID)
	}
}

func (w *worker) update(h *holding) {
	switch h.Kind {
	case model.KindVIPSet, model.KindNodeGroup:
		w.resize(h, 1+w.dice.IntN(maxSetSize))
	case model.KindNode, model.KindVIP:
		w.resize(h, 1+w.dice.IntN(len(addrs.Families)))
	case model.KindPrefix:
		w.resize(h, 1)
	}
}

func (w *worker) resize(h *holding, count int) reply {
	request, kept := h.request(count), min(count, len(h.Blocks))
	w.run.history.shutDown(h.ID, h.Blocks[kept:])
	r, history := w.ask(call{Verb: verbUpdate, Held: h.held(), Request: request}), w.run.history
	history.noteName(h.Name, r.result, true)
	switch {
	case w.run.Restores > 0 && h.isGone():
	case r.Code == "":
		if len(r.Claim.Blocks) != count || !slices.Equal(r.Claim.Blocks[:kept], h.Blocks[:kept]) {
			history.violate("renumbered: claim %s held %v, asked for %d, and got %v", h.ID, h.Blocks, count, r.Claim.Blocks)
		}
		if r.Claim.Revision == 1 {
			history.record(r.span, missed, &h.Claim, h.Blocks[:1])
		}
		history.record(r.span, released, &h.Claim, h.Blocks[kept:])
		w.accept(h, r)
	case r.inDoubt():
		h.inDoubt = true
		history.record(r.span.openEnded(), restored, &h.Claim, h.Blocks[:kept])
		history.record(r.span.openEnded(), released, &h.Claim, h.Blocks[kept:])
	case r.Code == model.ErrTaken || r.Code == model.ErrNotOffered:
		// An attempt whose reply was lost may have shrunk the claim before it was collected.
		h.inDoubt = h.inDoubt || kept < len(h.Blocks)
		history.record(r.span.openEnded(), released, &h.Claim, h.Blocks[kept:])
		if r.Code == model.ErrTaken {
			history.record(r.span, missed, &h.Claim, h.last())
		}
	}
	return r
}

func (w *worker) refresh(h *holding) {
	switch r := w.ask(call{Verb: verbRefresh, Held: h.held()}); {
	case r.Code != "":
	case r.Status == model.StatusLost || r.Status == model.StatusTaken:
		w.run.history.record(r.span, missed, &h.Claim, h.last())
	default:
		w.run.history.record(r.span, seen, &h.Claim, h.Blocks)
	}
}

func (w *worker) release(h *holding) {
	w.run.history.shutDown(h.ID, h.Blocks)
	r := w.ask(call{Verb: verbRelease, Held: h.held()})
	switch {
	case r.Code == "":
		w.run.history.record(r.span, released, &h.Claim, h.Blocks)
		w.run.history.noteName(h.Name, r.result, false)
		w.holdings = slices.DeleteFunc(w.holdings, func(other *holding) bool { return other == h })
		if h.Retain != 0 && w.chance(70) {
			w.recreate(h, r.span.begun)
		}
	case r.inDoubt():
		h.inDoubt = true
		w.run.history.record(r.span.openEnded(), released, &h.Claim, h.Blocks)
	case r.Code == model.ErrHasChild:
		w.ask(call{Verb: verbDeletePool, Pool: childOf(h)})
	}
}

// recreate makes a retained claim again, which must get its old addresses while that time lasts.
func (w *worker) recreate(old *holding, releasedAt time.Duration) {
	request := old.request(len(old.Blocks))
	if old.ID.Pool() == poolCapped || w.chance(30) {
		request.Pool, request.Retain = old.ID.Pool(), 0
	}
	r := w.create(request)
	// Clocks count whole seconds, and an edit may take the contested range from under a retained claim.
	isDue := r.span.ended < releasedAt+time.Duration(retention)-time.Second && !old.inDoubt && w.run.Restores == 0
	isContested := slices.ContainsFunc(old.Blocks, func(b netip.Prefix) bool { return contested[0].Range.Contains(b.Addr()) })
	if isDue && !isContested && r.Code == "" && !slices.Equal(r.Claim.Blocks, old.Blocks) {
		w.run.history.violate("not retained: %s held %v by %s, and came back %s later with %v by %s",
			old.Describe(), old.Blocks, old.MadeBy, r.span.ended-releasedAt, r.Claim.Blocks, r.Claim.MadeBy)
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
