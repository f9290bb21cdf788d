package model

import "time"

// Renew is Touch that, given a ttl, ends the lease so long from now, even if that is sooner.
// It leaves the stored ttl as it is, so that Terraform sees no drift.
func (c *Claim) Renew(now time.Time, ttl Duration) {
	if c.Touch(now); ttl != 0 {
		c.ExpiresAt = now.Add(time.Duration(ttl))
	}
}

// Rest says how freed addresses wait for their next holder.
type Rest struct {
	// For is how long they are picked only when no other fits, and Reserved how long not at all.
	For, Reserved time.Duration
}

// The rests. An address that anyone but its holder freed is seized: its machine may still run.
var (
	RestAfterRelease = Rest{For: day}
	RestAfterSeizure = Rest{For: 30 * day}
	RestAfterRemoval = Rest{For: day, Reserved: RemovedNodeGrace}
)

// RestAfter returns how addresses of the kind rest after their holder's own release.
func RestAfter(kind Kind) Rest {
	if kind == KindPrefix {
		return Rest{For: 10 * time.Minute}
	}
	return RestAfterRelease
}

// Status is held, expiring or expired. The store's clock has whole seconds, so a lease
// runs to the end of its last one and never expires early.
func (c *Claim) Status(now time.Time) Status {
	switch {
	case c.IsRetained():
		return StatusRetained
	case c.ExpiresAt.IsZero():
		return StatusHeld
	case now.After(c.ExpiresAt):
		return StatusExpired
	case now.Sub(c.TouchedAt) > c.ExpiresAt.Sub(c.TouchedAt)/2:
		return StatusExpiring
	}
	return StatusHeld
}

// Touch records a sign of life, and starts the lease again. It never shortens one.
func (c *Claim) Touch(now time.Time) {
	c.TouchedAt = now
	c.Revision++
	if end := now.Add(time.Duration(c.TTL)); c.TTL == 0 {
		c.ExpiresAt = time.Time{}
	} else if end.After(c.ExpiresAt) {
		c.ExpiresAt = end
	}
}

// UntouchedSince reports whether the claim is as it was when it was judged.
func (c *Claim) UntouchedSince(judged *Claim) bool {
	return c.Revision == judged.Revision && c.TouchedAt.Equal(judged.TouchedAt) && c.MadeBy == judged.MadeBy
}
