package model

import (
	"net/netip"
	"time"
)

// HistoryFilter selects events. Its zero fields select all.
type HistoryFilter struct {
	Pool, Owner, Name string
	Address           netip.Addr
	Since             time.Time
	// AfterRevision, with Pool, leaves out what a reader has already seen.
	AfterRevision uint64
	// Limit keeps only so many of the newest events.
	Limit int
}

// Matches reports whether the filter selects an event.
func (f *HistoryFilter) Matches(e *Event) bool {
	isOf := func(h *Holding) bool {
		return h != nil && (f.Owner == "" || h.Owner == f.Owner) && (f.Name == "" || h.Name == f.Name || e.Group == f.Name)
	}
	switch {
	case f.Pool != "" && e.Pool != f.Pool, e.At.Before(f.Since), f.AfterRevision != 0 && e.Revision <= f.AfterRevision:
		return false
	case f.Address.IsValid() && !e.Concerns(f.Address):
		return false
	}
	return isOf(&e.Holding) || isOf(e.Before)
}

// History is events, oldest first.
type History struct {
	Events []Event
	// Since says, for each pool that was read, from when on nothing is missing.
	Since map[string]time.Time
}

// HolderAt returns who held an address in one pool at a moment, or nil, given that pool's
// events about it, oldest first, and its holder now. The result is an event, whose At is the
// start of the holding if that is known.
func HolderAt(a netip.Addr, at time.Time, events []Event, now *Claim) *Event {
	var last, next *Event
	for i := range events {
		switch e := &events[i]; {
		case !e.Concerns(a):
		case !e.At.After(at):
			last = e
		case next == nil:
			next = e
		}
	}
	switch {
	case last != nil && last.HoldsAfter(a) && (last.Until.IsZero() || !at.After(last.Until)):
		return last
	case last == nil && next != nil && next.HeldBefore(a) != nil:
		return &Event{Pool: next.Pool, Claim: next.Claim, Kind: next.Kind, Group: next.Group, Holding: *next.HeldBefore(a)}
	case last == nil && next == nil && now != nil:
		held := EventOf("", now)
		held.Pool = now.ID.Pool()
		return &held
	}
	return nil
}

// CheckTells refuses a moment before a pool's history begins, or in a gap that one of its events shows.
func (h *History) CheckTells(pool string, at time.Time, events []Event) error {
	if since := h.Since[pool]; at.Before(since) {
		return Errorf(ErrNoHistory, "The history of pool %q begins at %s, so it cannot say who held an address before that.", pool, since.Format(time.RFC3339))
	}
	for i := range events {
		if e := &events[i]; !e.UnknownSince.IsZero() && at.After(e.UnknownSince) && at.Before(e.At) {
			return Errorf(ErrNoHistory, "Pool %q began a recovery at %s, and its history may lack what happened just before, from its last event on.", pool, e.At.Format(time.RFC3339))
		}
	}
	return nil
}
