package model

import "net/netip"

// AdoptionStatus is what becomes of an address that is in use.
type AdoptionStatus string

// The statuses.
const (
	AdoptionNew  AdoptionStatus = "new"
	AdoptionDone AdoptionStatus = "adopted"
	// AdoptionRecorded is that of addresses which their owner holds already.
	AdoptionRecorded AdoptionStatus = "recorded"
	// AdoptionSkipped is that of an address which no pool hands out.
	AdoptionSkipped  AdoptionStatus = "skipped"
	AdoptionConflict AdoptionStatus = "conflict"
)

// Adoptee is the claim that one or more lines of a sheet ask for.
type Adoptee struct {
	Lines             []int
	Pool, Owner, Name string
	Kind              Kind
	Blocks            []netip.Prefix
	Status            AdoptionStatus
	// Reason explains a skip or a conflict.
	Reason string
}

// Claim returns the claim that records the addresses, yet without an id or times.
func (a *Adoptee) Claim() Claim {
	claim := Claim{Spec: Spec{Kind: a.Kind, Owner: a.Owner, Name: a.Name}, Blocks: a.Blocks, MadeBy: MadeByAdoption}
	if a.Kind == KindVIP {
		claim.Port = DefaultPort
	}
	return claim
}

// IsRecordedBy reports whether a claim that holds one of the addresses stands for the same
// machine: it was adopted before, and may have been taken over since.
func (a *Adoptee) IsRecordedBy(holder *Claim, block netip.Prefix) bool {
	switch {
	case holder.Owner != a.Owner, holder.IsRetained(), a.Name != "" && holder.Name != a.Name:
		return false
	case holder.Kind == KindPrefix || a.Kind == KindPrefix:
		return holder.Kind == a.Kind && holder.firstBlock() == block
	}
	return holder.MadeBy != MadeByAdoption || holder.Kind == a.Kind
}

// Adoption is what adopting a sheet comes to, in the order of its lines.
type Adoption []*Adoptee

// Count counts the adoptees of one status.
func (a Adoption) Count(status AdoptionStatus) (n int) {
	for _, adoptee := range a {
		if adoptee.Status == status {
			n++
		}
	}
	return n
}

// ErrConflicts refuses a whole sheet.
const ErrConflicts Code = "File has conflicts"

// Check refuses an adoption that has a conflict.
func (a Adoption) Check() error {
	if n := a.Count(AdoptionConflict); n > 0 {
		return Errorf(ErrConflicts, "Nothing was adopted, because of the conflicts (%d). Settle them in the file or in the store, and try again.", n)
	}
	return nil
}
