package ipam

import (
	"context"
	"slices"

	"terraform-provider-ipam/internal/model"
)

// Orphans returns the owner's Terraform-made claims that are not among those that its states
// hold, and counts the ones that are. An orphan's machine may be running, so none is freed.
func (s *Service) Orphans(ctx context.Context, owner string, inStates []model.ID) (orphans []model.Claim, held int, err error) {
	if err := model.CheckOwner(owner); err != nil {
		return nil, 0, err
	}
	claims, err := s.Records(ctx, model.Filter{Owner: owner})
	isHeld := make(map[model.ID]bool, len(inStates))
	for _, id := range inStates {
		isHeld[id] = true
	}
	orphans = slices.DeleteFunc(claims, func(c model.Claim) bool {
		if isHeld[c.ID] {
			held++
		}
		return isHeld[c.ID] || c.MadeBy != model.MadeByTerraform || c.IsRetained()
	})
	return orphans, held, err
}
