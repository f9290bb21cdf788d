package model

import "time"

// Clock is the time by the store and by this machine. Either may be wrong, so what protects a
// holder starts at the later one, and what harms one happens by the earlier.
type Clock struct{ Store, Runner time.Time }

// Earlier is the time by which leases expire, rests end and history is pruned.
func (c Clock) Earlier() time.Time {
	if c.Runner.Before(c.Store) {
		return c.Runner
	}
	return c.Store
}

// Later is the time from which leases, rests and retention run.
func (c Clock) Later() time.Time {
	if c.Runner.After(c.Store) {
		return c.Runner
	}
	return c.Store
}
