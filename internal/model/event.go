package model

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"time"
)

// EventType is what happened.
type EventType string

// The types of event.
const (
	EventClaimed    EventType = "claimed"
	EventChanged    EventType = "changed"
	EventReleased   EventType = "released"
	EventCollected  EventType = "collected"
	EventReconciled EventType = "reconciled"
	EventRestored   EventType = "restored"
	EventRetained   EventType = "retained"

	EventPoolCreated      EventType = "pool_created"
	EventPoolChanged      EventType = "pool_changed"
	EventPoolDeleted      EventType = "pool_deleted"
	EventRecoveryStarted  EventType = "recovery_started"
	EventRecoveryFinished EventType = "recovery_finished"
)

// The bounds of a pool's history.
const (
	DefaultKeepHistory = Duration(400 * day)
	MaxEvents          = 100_000
)

// Event is one change of who holds what, or of a pool. Each node of a group has its own.
type Event struct {
	At   time.Time `json:"at,omitzero"`
	Pool string    `json:"pool,omitzero"`
	// Revision is the pool's after the transaction.
	Revision uint64    `json:"revision,omitzero"`
	Action   EventType `json:"action,omitzero"`
	Via      Maker     `json:"via,omitzero"`
	// Actor is who the writer said it was.
	Actor string `json:"actor,omitzero"`

	Claim ID     `json:"claim,omitzero"`
	Kind  Kind   `json:"kind,omitzero"`
	Group string `json:"group,omitzero"`
	// Holding is what the claim holds after the event, or held until one that ends it.
	Holding
	// Before is set for a change.
	Before *Holding `json:"before,omitzero"`
	// Until is when a retained claim lapses.
	Until time.Time `json:"until,omitzero"`
	// UnknownSince is set when a recovery starts: what happened from then to At may be lost.
	UnknownSince time.Time `json:"unknown_since,omitzero"`
}

// Holding is who holds what.
type Holding struct {
	Owner  string         `json:"owner,omitzero"`
	Name   string         `json:"name,omitzero"`
	Blocks []netip.Prefix `json:"addresses,omitzero"`
}

func (h *Holding) contains(a netip.Addr) bool {
	return h != nil && slices.ContainsFunc(h.Blocks, func(block netip.Prefix) bool { return block.Contains(a) })
}

// Ends reports whether the claim is gone after the event.
func (e *Event) Ends() bool {
	return e.Action == EventReleased || e.Action == EventCollected || e.Action == EventReconciled
}

// Concerns reports whether the claim held the address before or after the event.
func (e *Event) Concerns(a netip.Addr) bool { return e.contains(a) || e.Before.contains(a) }

// HoldsAfter reports whether the claim holds the address after the event.
func (e *Event) HoldsAfter(a netip.Addr) bool { return !e.Ends() && e.contains(a) }

// HeldBefore returns how the claim held the address before the event, or nil if it did not.
func (e *Event) HeldBefore(a netip.Addr) *Holding {
	switch {
	case e.Before.contains(a):
		return e.Before
	case e.contains(a) && (e.Ends() || e.Action == EventRetained):
		return &e.Holding
	}
	return nil
}

// Describe says in a few words what happened, how and when.
func (e *Event) Describe() string {
	return fmt.Sprintf("%s at %s by %s, via %s", e.Action, e.At.Format(time.RFC3339), e.Actor, e.Via)
}

// EventOf returns an event about a claim that is not a group.
func EventOf(action EventType, c *Claim) Event {
	return Event{Action: action, Claim: c.ID, Kind: c.Kind, Group: c.Group, Holding: Holding{c.Owner, c.Name, c.Blocks}, Until: c.RetainedUntil}
}

// EventsBetween returns what it means that one record of a claim replaces another. Either may
// be nil. action is for the holdings that begin or end with the record.
func EventsBetween(before, after *Claim, action EventType) (events []Event) {
	isGroup := (before != nil && before.IsGroup()) || (after != nil && after.IsGroup())
	keyOf := func(member *Claim) (key netip.Prefix) {
		if isGroup {
			key = member.Blocks[0]
		}
		return key
	}
	begins, ends := action, action
	if before != nil && after != nil {
		begins, ends = cmp.Or(action, EventClaimed), EventReleased
	}
	former := map[netip.Prefix]*Claim{}
	for member := range before.Members() {
		former[keyOf(member)] = member
	}
	for member := range after.Members() {
		was := former[keyOf(member)]
		delete(former, keyOf(member))
		switch {
		case member.IsRetained() && (was == nil || !was.IsRetained()):
			events = append(events, EventOf(EventRetained, member))
		case was == nil:
			events = append(events, EventOf(begins, member))
		case was.IsRetained() && !member.IsRetained():
			events = append(events, EventOf(EventRestored, member))
		case was.Owner != member.Owner || was.Name != member.Name || !slices.Equal(was.Blocks, member.Blocks):
			change := EventOf(EventChanged, member)
			change.Before = &Holding{was.Owner, was.Name, was.Blocks}
			events = append(events, change)
		}
	}
	var ended []Event
	for member := range before.Members() {
		if former[keyOf(member)] != nil {
			ended = append(ended, EventOf(ends, member))
		}
	}
	return append(ended, events...)
}
