package chaos

import (
	"fmt"
	"math"
	"time"

	"terraform-provider-ipam/internal/model"

	"github.com/anishathalye/porcupine"
)

// never is the end of a claim without a lease, and of a call whose outcome is unknown.
const never = time.Duration(math.MaxInt64)

// span is when a call was made and answered, from the start of the run.
type span struct{ begun, ended time.Duration }

// openEnded lets a call take effect at any later moment. One that never did comes last.
func (s span) openEnded() span { return span{s.begun, never} }

// effect is what an answer says about one address.
type effect string

const (
	granted  effect = "granted to"
	renewed  effect = "renewed for"
	seen     effect = "seen held by"
	missed   effect = "no longer held by"
	released effect = "released by"
	// collected frees only a lease that had ended when the call was made.
	collected effect = "collected from"
	// restored grants the address if it is free.
	restored effect = "perhaps restored to"
	// left names the holder after the run, or none.
	left effect = "left with"
)

// event is one operation on one address.
type event struct {
	span
	effect effect
	claim  tenure
}

func (e event) String() string {
	ended := "unknown"
	if e.ended != never {
		ended = e.ended.Round(time.Millisecond).String()
	}
	text := fmt.Sprintf("%s to %s: %s %q", e.begun.Round(time.Millisecond), ended, e.effect, e.claim.id)
	if e.claim.expires != never && !e.claim.id.IsZero() {
		text += fmt.Sprintf(", leased until %s", e.claim.expires.Round(time.Millisecond))
	}
	return text
}

// tenure is the state of one address: who was told that it is theirs, and until when. The
// zero tenure is an address that nobody was told of.
type tenure struct {
	id      model.ID
	expires time.Duration
}

// step is the whole specification: an address has one holder, until that holder releases it
// or its lease has ended and it is collected.
func (t tenure) step(e event) (possible bool, next tenure) {
	isOwn := t.id == e.claim.id
	// A full pool that reclaims collects on its own, within any claim.
	mayBeFree := t.id.IsZero() || (t.id.Pool() == poolCI && t.expires < e.ended)
	switch e.effect {
	case granted:
		return isOwn || mayBeFree, e.claim
	case renewed:
		return isOwn, e.claim
	case seen:
		return isOwn, t
	case left:
		return isOwn || mayBeFree, t
	case missed:
		if isOwn {
			return mayBeFree, tenure{}
		}
	case released, collected:
		if isOwn && (e.effect == released || t.expires < e.begun) {
			return true, tenure{}
		}
	case restored:
		if !isOwn && mayBeFree {
			return true, e.claim
		}
	}
	return true, t
}

var addressModel = porcupine.Model{
	Init: func() any { return tenure{} },
	Step: func(state, input, _ any) (bool, any) { return state.(tenure).step(input.(event)) },
}

// checkAddress looks for an order of the events that the model allows. Without one, it
// returns the event at which the search got stuck.
func checkAddress(events []event) (verdict porcupine.CheckResult, stuckAt int) {
	const limit = time.Minute
	operations := make([]porcupine.Operation, len(events))
	for i, e := range events {
		operations[i] = porcupine.Operation{Input: e, Call: int64(e.begun), Return: int64(e.ended)}
	}
	if verdict = porcupine.CheckOperationsTimeout(addressModel, operations, limit); verdict != porcupine.Illegal {
		return verdict, 0
	}
	_, info := porcupine.CheckOperationsVerbose(addressModel, operations, limit)
	for _, order := range info.PartialLinearizations()[0] {
		stuckAt = max(stuckAt, len(order))
	}
	return verdict, stuckAt
}
