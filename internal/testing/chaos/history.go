package chaos

import (
	"fmt"
	"net/netip"
	"slices"
	"sync"
	"time"

	"terraform-provider-ipam/internal/model"
)

// place is an address at one level: a child pool hands out again what its parent prefix holds.
type place struct {
	address netip.Addr
	inChild bool
}

func placesOf(id model.ID, blocks []netip.Prefix) (places []place) {
	for _, block := range blocks {
		for a := block.Addr(); block.Contains(a); a = a.Next() {
			places = append(places, place{a, isChild(id.Pool())})
		}
	}
	return places
}

// history is all that the workers were told.
type history struct {
	start time.Time

	mutex  sync.Mutex
	events map[place][]event
	// machines holds the addresses that are live, and duplicates describes those that were so twice.
	machines   map[place]tenure
	duplicates []string
	// known holds the names of the claims that a worker remembers, and doubted those that a
	// call without an outcome may have made, with that call's code.
	known   map[string]bool
	doubted map[string]model.Code

	operations int
	verbs      map[string]int
	answers    map[string]int
	violations []string
}

func newHistory() *history {
	return &history{
		start: time.Now(), events: map[place][]event{}, machines: map[place]tenure{}, known: map[string]bool{}, doubted: map[string]model.Code{},
		verbs: map[string]int{}, answers: map[string]int{},
	}
}

func (h *history) now() time.Duration { return time.Since(h.start) }

func (h *history) tenureOf(claim *model.Claim) tenure {
	if claim.ExpiresAt.IsZero() {
		return tenure{id: claim.ID, expires: never}
	}
	return tenure{id: claim.ID, expires: claim.ExpiresAt.Sub(h.start)}
}

func (h *history) record(during span, what effect, claim *model.Claim, blocks []netip.Prefix) {
	e := event{span: during, effect: what, claim: h.tenureOf(claim)}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, at := range placesOf(claim.ID, blocks) {
		h.events[at] = append(h.events[at], e)
	}
}

// noteName records whether, after a call, the worker remembers a claim of that name.
func (h *history) noteName(name string, r result, remembered bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if r.inDoubt() {
		h.doubted[name] = r.Code
	}
	if h.known[name] = remembered; !remembered {
		delete(h.known, name)
	}
}

// refusals are the answers that the workers bring on themselves. Any other failure of a
// call would have failed an apply.
var refusals = []model.Code{
	model.ErrNoIPs, model.ErrNoPool, model.ErrFrozen, model.ErrHeld, model.ErrNotOffered, model.ErrTaken, model.ErrTouched,
	model.ErrClaimNotFound, model.ErrHasChild, model.ErrOverlap, model.ErrStranded, model.ErrPoolExists, model.ErrPoolNotFound,
	model.ErrQuota, model.ErrRecovering,
}

func (h *history) count(c call, r reply) {
	for _, each := range append([]result{r.result}, r.Each...) {
		wasCancelled := r.Cancelled && (each.Code == model.ErrInterrupted || each.Code == model.ErrUnknownOutcome)
		if each.Code != "" && each.Code != codeKilled && !wasCancelled && !slices.Contains(refusals, each.Code) {
			h.violate("failed call: %s at %s: %s: %s", c.Verb, r.span.begun, each.Code, each.Detail)
		}
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.operations++
	h.verbs[string(c.Verb)]++
	if r.Code != "" {
		h.answers[r.Code.Error()]++
	}
}

func (h *history) operationCount() int {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.operations
}

func (h *history) violate(format string, args ...any) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	h.violations = append(h.violations, fmt.Sprintf(format, args...))
}
