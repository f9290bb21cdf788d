package ledger

import (
	"cmp"
	"math"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// corrections returns the writes that make the ledger follow its claims, and makes h its new head.
func (a *audit) corrections(c *Catalog, h *head, clock model.Clock) ([]store.Op, error) {
	pool := c.Pool(a.pool)
	standIns := a.standIns(c, clock.Store)
	// What the pages held beyond the records rests as if seized. Later runs take the place of earlier ones.
	runs := slices.Clone(a.cooling)
	for _, run := range a.marked {
		runs = append(runs, occupancy.Freed(run.Range, clock.Later()).Resting(model.RestAfterSeizure.For, 0))
	}
	var records []store.Op
	for _, claim := range standIns {
		runs = append(runs, runsOf(claim, claim.Blocks)...)
		records = append(append(records, store.Op{Verb: store.Put, Key: a.keys.claim(claim.ID.Serial()), Value: encodeClaim(claim)}), a.keys.indexEntries(claim)...)
		a.held[claim.Owner] = a.held[claim.Owner].Add(claim.Size())
	}
	taken := occupancy.Open(occupancy.Root{}, &occupancy.Cache{}, nil, time.Time{})
	for _, run := range append(runs, a.runs...) {
		if err := taken.Put(run); err != nil {
			return nil, err
		}
	}
	// The records go first: after an interruption, they are all that says what is held.
	ops := slices.Concat(records, []store.Op{{Verb: store.DeleteTree, Key: a.keys.pages()}}, a.keys.savePages(&taken, h))
	for key := range a.index {
		ops = append(ops, store.Op{Verb: store.Delete, Key: string(a.keys) + key})
	}
	for key, value := range a.wantedIndex {
		ops = append(ops, store.Op{Verb: store.Put, Key: string(a.keys) + key, Value: []byte(value)})
	}
	for _, prefix := range a.miscounted(c) {
		prefix.Children = c.ChildrenOf(prefix.ID)
		ops = append(ops, store.Op{Verb: store.Put, Key: a.keys.claim(prefix.ID.Serial()), Value: encodeClaim(prefix)})
	}
	if pool != nil {
		var counts map[string][]byte
		h.Totals, counts = a.keys.tally(pool.Quotas, a.held)
		ops = append(ops, store.Op{Verb: store.DeleteTree, Key: a.keys.quotas()})
		for key, value := range counts {
			ops = append(ops, store.Op{Verb: store.Put, Key: key, Value: value})
		}
	}
	a.mendHead(h, pool != nil, clock)
	h.Claims = a.claims + len(standIns)
	return ops, nil
}

func (a *audit) mendHead(h *head, isDefined bool, clock model.Clock) {
	lostHead := h.Closed == closedForRebuild
	if lostHead {
		h.advanceEpoch(0)
		h.Revision, h.History = a.derived.Revision, a.history
		h.History.From, h.History.Since = h.Revision, clock.Store
	}
	// Without the pages, only the count of claims can tell that records are missing too.
	lostRecords := a.claims < h.Claims && !a.hasPages
	switch lostAll := a.claims == 0 && (lostHead || h.Deleted != nil); {
	case lostAll && !isDefined:
		h.Deleted = cmp.Or(h.Deleted, &deletion{Expires: clock.Later().Add(time.Duration(model.DefaultKeepHistory))})
	case lostAll || lostRecords || (lostHead && a.lostIndexed()):
		h.Deleted, h.Recovery = nil, cmp.Or(h.Recovery, &model.Recovery{Since: clock.Store, Reason: "A repair found that records of claims are gone."})
	}
	h.Closed, h.Vacant, h.NextLapse = "", a.derived.Vacant, a.derived.NextLapse
}

// lostIndexed reports whether the index names a claim that has no record.
func (a *audit) lostIndexed() bool {
	for _, value := range a.index {
		if serial, ok := model.ParseSerial(value); ok {
			if _, exists := a.serials[serial]; !exists {
				return true
			}
		}
	}
	return false
}

// standIns returns a record for each claim that the pages or a child pool know of, and that has none.
// Its addresses stay held until its holder restores it, or it is released by its id.
func (a *audit) standIns(c *Catalog, now time.Time) map[model.Serial]*model.Claim {
	runs := slices.Clone(a.marked)
	for _, child := range a.orphanedParents(c) {
		runs = append(runs, occupancy.Run{Range: netipx.RangeOfPrefix(child.ParentCIDR), Holder: child.Parent.Serial(), IsPrefix: true})
	}
	claims := map[model.Serial]*model.Claim{}
	for _, run := range runs {
		if _, exists := a.serials[run.Holder]; exists {
			continue
		}
		claim := cmp.Or(claims[run.Holder], &model.Claim{
			ID: a.id(run), Spec: model.Spec{Kind: model.KindNode, Owner: model.UnknownOwner}, MadeBy: model.MadeByRepair, CreatedAt: now, TouchedAt: now,
		})
		if claims[run.Holder] = claim; run.IsPrefix {
			claim.Kind, claim.Blocks, claim.Children = model.KindPrefix, run.Range.Prefixes()[:1], c.ChildrenOf(claim.ID)
		} else {
			claim.Blocks = appendHosts(claim.Blocks, run.Range, math.MaxInt)
		}
	}
	return claims
}
