package ledger

import (
	"errors"
	"path"
	"slices"
	"strconv"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// storedEvents is one transaction's events. Each leaves out the time, writer, action and claim
// that it shares with the one before, so that a group's nodes take little room.
type storedEvents struct {
	stamp
	Events []model.Event `json:"events"`
}

func sameWriter(a, b *model.Event) bool {
	return a.At.Equal(b.At) && a.Via == b.Via && a.Actor == b.Actor
}

func sameClaim(a, b *model.Event) bool {
	return !a.Claim.IsZero() && a.Claim == b.Claim && a.Action == b.Action && a.Kind == b.Kind && a.Group == b.Group && a.Owner == b.Owner && a.Until.Equal(b.Until)
}

// storedSize is at least about what an event takes after the previous one.
func storedSize(e, previous *model.Event) int {
	holding := func(h *model.Holding) (size int) {
		for _, block := range h.Blocks {
			var text [48]byte
			size += 3 + len(block.AppendTo(text[:0]))
		}
		return size + 32 + len(h.Name)
	}
	size := holding(&e.Holding)
	if e.Before != nil {
		size += holding(e.Before) + 24 + len(e.Before.Owner)
	}
	if !sameWriter(e, previous) {
		size += 64 + len(e.Actor)
	}
	if !sameClaim(e, previous) {
		size += 160 + len(e.Claim.Pool()) + len(e.Owner) + len(e.Group)
	}
	return size
}

func encodeEvents(events []model.Event) []byte {
	stored := slices.Clone(events)
	for i := range stored {
		e := &stored[i]
		if e.Pool, e.Revision = "", 0; i == 0 {
			continue
		}
		if sameWriter(&events[i], &events[i-1]) {
			e.At, e.Via, e.Actor = time.Time{}, "", ""
		}
		if sameClaim(&events[i], &events[i-1]) {
			e.Action, e.Claim, e.Kind, e.Group, e.Owner, e.Until = "", model.ID{}, "", "", "", time.Time{}
		}
	}
	return encode(storedEvents{currentStamp, stored})
}

func decodeEvents(entry store.Entry, pool string) ([]model.Event, error) {
	stored, _, err := decode[storedEvents](entry, model.Check)
	if err != nil {
		return nil, err
	}
	revision, err := strconv.ParseUint(path.Base(entry.Key), 16, 64)
	if err != nil || len(stored.Events) == 0 {
		return nil, damaged(entry.Key, errors.New("it names no revision or has no event"), model.Check)
	}
	for i := range stored.Events {
		e, previous := &stored.Events[i], &stored.Events[max(i-1, 0)]
		if e.Pool, e.Revision = pool, revision; e.At.IsZero() {
			e.At, e.Via, e.Actor = previous.At, previous.Via, previous.Actor
		}
		if e.Action == "" {
			e.Action, e.Claim, e.Kind, e.Group, e.Owner, e.Until = previous.Action, previous.Claim, previous.Kind, previous.Group, previous.Owner, previous.Until
		}
	}
	return stored.Events, nil
}
