package ipam

import (
	"cmp"
	"context"
	"slices"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// Renew moves on the leases of an owner: by ttl from now, or else by each claim's own. A
// claim without a lease is left out, and never gets one. A claim that was freed first has
// ErrClaimNotFound as its outcome; the others carry their new expiry. A model.PartialError
// names the pools that are left out.
func (s *Service) Renew(ctx context.Context, owner string, ttl model.Duration) ([]model.Outcome, error) {
	if err := cmp.Or(model.CheckOwner(owner), ttl.CheckWholeSeconds("ttl")); err != nil {
		return nil, err
	}
	claims, err := s.Records(ctx, model.Filter{Owner: owner})
	leased := slices.DeleteFunc(claims, func(c model.Claim) bool { return c.TTL == 0 })
	return forEachClaim(ctx, leased, nil, func(ctx context.Context, c *model.Claim) error {
		var renewed model.Claim
		_, err := s.ledger.Update(ctx, ledger.Change{ID: c.ID, Apply: func(tx *ledger.Tx, stored *model.Claim) error {
			if stored == nil || stored.Owner != c.Owner || stored.IsRetained() {
				return model.Errorf(model.ErrClaimNotFound, "The %s was freed or handed over before it could be renewed.", c.Describe())
			}
			if renewed = *stored; stored.TTL == 0 {
				return nil
			}
			// Not touch: an owner that renews all it has says nothing of any one claim from the past.
			renewed.Renew(tx.Clock().Later(), ttl)
			return tx.Put(stored, &renewed)
		}})
		if err == nil {
			*c = renewed
		}
		return err
	}), err
}
