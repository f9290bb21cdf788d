package ledger

import (
	"bytes"
	"cmp"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// Add stores a claim that the pool did not have. action is what the history calls that.
func (tx *Tx) Add(claim *model.Claim, action model.EventType) error {
	if tx.head.Claims >= model.MaxClaims {
		return model.Errorf(model.ErrLimit, "Pool %q has %d claims, which is the limit.\nRelease some, or add another pool.", tx.book.name, model.MaxClaims)
	}
	tx.head.Claims++
	return tx.replace(nil, claim, action)
}

// Put stores a claim in place of its earlier record. The history tells what differs.
func (tx *Tx) Put(before, claim *model.Claim) error {
	claim.Unknown = before.Unknown
	return tx.replace(before, claim, "")
}

// Restore stores a claim again whose record was lost, or stood in for, while its addresses stayed held.
func (tx *Tx) Restore(standIn, claim *model.Claim) error {
	tx.record(model.EventsBetween(nil, claim, model.EventRestored)...)
	if standIn == nil {
		// It is still counted.
		tx.storeRecord(nil, claim)
		return nil
	}
	tx.storeRecord(standIn, claim)
	return tx.count(standIn, claim)
}

// Delete removes a claim's record. action says how it ended.
func (tx *Tx) Delete(claim *model.Claim, action model.EventType) error {
	tx.head.Claims = max(tx.head.Claims-1, 0)
	return tx.replace(claim, nil, action)
}

// replace is the one way in which a record changes, with all that derives from it.
func (tx *Tx) replace(before, after *model.Claim, action model.EventType) error {
	// An import brings its own history.
	if tx.head.Closed == "" {
		tx.record(model.EventsBetween(before, after, action)...)
	}
	tx.storeRecord(before, after)
	return tx.count(before, after)
}

func (tx *Tx) storeRecord(before, after *model.Claim) {
	keys := tx.book.keys
	record := store.Op{Verb: store.Delete, Key: keys.claim(cmp.Or(before, after).ID.Serial())}
	if after != nil {
		record.Verb, record.Value = store.Put, encodeClaim(after)
	}
	tx.write(record)
	old, wanted := keys.indexEntries(before), keys.indexEntries(after)
	for _, entry := range old {
		if !slices.ContainsFunc(wanted, func(op store.Op) bool { return op.Key == entry.Key }) {
			tx.write(store.Op{Verb: store.Delete, Key: entry.Key})
		}
	}
	for _, entry := range wanted {
		if !slices.ContainsFunc(old, func(op store.Op) bool { return op.Key == entry.Key && bytes.Equal(op.Value, entry.Value) }) {
			tx.write(entry)
		}
	}
}

// count keeps the head's counts and the quotas' up.
func (tx *Tx) count(before, after *model.Claim) error {
	if before != nil && before.IsVacant() {
		tx.head.Vacant = max(tx.head.Vacant-1, 0)
	}
	if after != nil {
		tx.head.countVacant(after)
	}
	return tx.countQuotas(before.Share(), after.Share())
}

func (h *head) countVacant(claim *model.Claim) {
	if claim.IsVacant() {
		h.Vacant++
	}
	if until := claim.RetainedUntil.Unix(); claim.IsRetained() && (h.NextLapse == 0 || until < h.NextLapse) {
		h.NextLapse = until
	}
}
