package chaos

import (
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/model"
)

// A restored store forgets, so no model of the store can judge a run with restores. This one
// follows the machines: an address is live from the answer that grants it, until its lease
// ends or its holder sets out to release it.

// boot records that a machine was told of its addresses, none of which may be live elsewhere.
func (h *history) boot(claim *model.Claim) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, at := range placesOf(claim.ID, claim.Blocks) {
		if other := h.machines[at]; other.id != claim.ID && h.now() < other.expires {
			h.duplicates = append(h.duplicates, at.address.String()+" went to "+claim.Describe()+" while it was live in claim "+other.id.String())
		}
		h.machines[at] = h.tenureOf(claim)
	}
}

// shutDown records that a claim's machines no longer use these addresses.
func (h *history) shutDown(id model.ID, blocks []netip.Prefix) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, at := range placesOf(id, blocks) {
		if h.machines[at].id == id {
			delete(h.machines, at)
		}
	}
}

// requireMachinesRecorded checks that the store knows each address that is live without a lease.
func (h *history) requireMachinesRecorded(holders map[place]model.ID) {
	for at, machine := range h.machines {
		if machine.expires == never && holders[at] != machine.id {
			h.violate("lost: %s is live in claim %s, and the store has it in %q", at.address, machine.id, holders[at])
		}
	}
}

// isGone reports whether the holding's machine has to be taken for gone, in a run with restores.
func (h *holding) isGone() bool {
	return h.inDoubt || (!h.ExpiresAt.IsZero() && time.Now().After(h.ExpiresAt))
}
