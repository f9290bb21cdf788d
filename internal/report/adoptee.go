package report

import "terraform-provider-ipam/internal/model"

// Adoptee is one result of `ipam adopt --json`.
type Adoptee struct {
	Lines     []int                `json:"lines"`
	Status    model.AdoptionStatus `json:"status"`
	Reason    *string              `json:"reason"`
	Kind      *model.Kind          `json:"kind"`
	Pool      *string              `json:"pool"`
	Owner     *string              `json:"owner"`
	Name      *string              `json:"name"`
	Addresses []string             `json:"addresses"`
}

// NewAdoptee has null for what a line that could not be read leaves unknown.
func NewAdoptee(a *model.Adoptee) Adoptee {
	claim := a.Claim()
	return Adoptee{
		Lines: a.Lines, Status: a.Status, Reason: OrNull(a.Reason),
		Kind: OrNull(a.Kind), Pool: OrNull(a.Pool), Owner: OrNull(a.Owner), Name: OrNull(a.Name), Addresses: claim.Addresses(),
	}
}
