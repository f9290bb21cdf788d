package chaos

import (
	"maps"

	"terraform-provider-ipam/internal/model"
)

// holder is what both a claim and an event say about an address.
type holder struct {
	id          model.ID
	owner, name string
}

// requireReplay checks that the store's own events add up to exactly its claims, retained ones aside.
func (h *history) requireReplay(events []model.Event, claims []model.Claim) {
	replayed, stored := map[place]holder{}, map[place]holder{}
	drop := func(id model.ID, holding *model.Holding) {
		for _, at := range placesOf(id, holding.Blocks) {
			if replayed[at].id == id {
				delete(replayed, at)
			}
		}
	}
	for _, e := range events {
		if e.Before != nil {
			drop(e.Claim, e.Before)
		}
		if e.Ends() || e.Action == model.EventRetained {
			drop(e.Claim, &e.Holding)
			continue
		}
		for _, at := range placesOf(e.Claim, e.Blocks) {
			if other, taken := replayed[at]; taken && other.id != e.Claim {
				h.violate("history: %s is %s by %s while %s holds it", at.address, e.Action, e.Claim, other.id)
			}
			replayed[at] = holder{e.Claim, e.Owner, e.Name}
		}
	}
	for _, c := range claims {
		for _, at := range placesOf(c.ID, c.Blocks) {
			stored[at] = holder{c.ID, c.Owner, c.Name}
		}
	}
	all := maps.Clone(replayed)
	maps.Copy(all, stored)
	for at := range all {
		if replayed[at] != stored[at] {
			h.violate("history: it leaves %s with %v, and the store with %v", at.address, replayed[at], stored[at])
		}
	}
}
