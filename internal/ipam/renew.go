package ipam

import (
	"context"
	"slices"
	"time"
)

// Renew moves on the leases of an owner: by ttl from now, or else by each claim's own. A
// claim without a lease is left out, and never gets one. A claim that was freed first has
// ErrClaimNotFound as its outcome; the others carry their new expiry.
func (s *Service) Renew(ctx context.Context, owner string, ttl Duration) ([]Outcome, error) {
	if err := firstError(CheckOwner(owner), ttl.CheckWholeSeconds("ttl")); err != nil {
		return nil, err
	}
	claims, err := s.List(ctx, Filter{Owner: owner})
	if err != nil {
		return nil, err
	}
	leased := slices.DeleteFunc(claims, func(c Claim) bool { return c.TTL == 0 })
	return forEachClaim(ctx, leased, nil, func(ctx context.Context, c *Claim) error {
		var renewed Claim
		err := s.ledger(c.ID.pool).change(ctx, c.ID, nil, func(d *draft, stored *Claim) error {
			if stored == nil || stored.Owner != c.Owner {
				return fail(ErrClaimNotFound, "The %s was freed or handed over before it could be renewed.", c.Describe())
			}
			if renewed = *stored; stored.TTL != 0 {
				renewed.renew(d.now, ttl)
				d.putClaim(stored, &renewed)
			}
			return nil
		})
		if err == nil {
			*c = renewed
		}
		return err
	}), nil
}

// renew leaves the stored ttl as it is, so that Terraform sees no drift. Only a ttl that
// is given can shorten the lease.
func (c *Claim) renew(now time.Time, ttl Duration) {
	before := c.ExpiresAt
	c.touch(now)
	if ttl != 0 {
		c.ExpiresAt = now.Add(time.Duration(ttl))
	} else if before.After(c.ExpiresAt) {
		c.ExpiresAt = before
	}
}
