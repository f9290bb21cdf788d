package model

import "time"

// Renew leaves the stored ttl as it is, so that Terraform sees no drift. Only a ttl that
// is given can shorten the lease.
func (c *Claim) Renew(now time.Time, ttl Duration) {
	before := c.ExpiresAt
	c.Touch(now)
	if ttl != 0 {
		c.ExpiresAt = now.Add(time.Duration(ttl))
	} else if before.After(c.ExpiresAt) {
		c.ExpiresAt = before
	}
}

// Status is held, expiring or expired. The store's clock has whole seconds, so a lease
// runs to the end of its last one and never expires early.
func (c *Claim) Status(now time.Time) Status {
	switch {
	case c.ExpiresAt.IsZero():
		return StatusHeld
	case now.After(c.ExpiresAt):
		return StatusExpired
	case now.Sub(c.TouchedAt) > c.ExpiresAt.Sub(c.TouchedAt)/2:
		return StatusExpiring
	}
	return StatusHeld
}

// Touch records a sign of life, and starts the lease again.
func (c *Claim) Touch(now time.Time) {
	c.TouchedAt, c.ExpiresAt = now, time.Time{}
	c.Revision++
	if c.TTL != 0 {
		c.ExpiresAt = now.Add(time.Duration(c.TTL))
	}
}

// UntouchedSince reports whether the claim is as it was when it was judged.
func (c *Claim) UntouchedSince(judged *Claim) bool {
	return c.Revision == judged.Revision && c.TouchedAt.Equal(judged.TouchedAt) && c.MadeBy == judged.MadeBy
}
