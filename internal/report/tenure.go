package report

import (
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/model"
)

// Tenure is a stretch of time in which one holder had an address.
type Tenure struct {
	Owner, Name string
	Kind        model.Kind
	// From is zero if it began before the history, and Until while it lasts.
	From, Until time.Time
	EndedBy     model.EventType
}

// Tenures reads the events about an address, oldest first, as its holders, the latest first.
// holders are the claims that have it now.
func Tenures(a netip.Addr, events []*model.Event, holders []*model.Claim) (tenures []*Tenure) {
	// A claim whose tenure has ended stays in open, as nil.
	open := map[model.ID]*Tenure{}
	begin := func(id model.ID, kind model.Kind, owner, name string, from time.Time) {
		open[id] = &Tenure{Owner: owner, Name: name, Kind: kind, From: from}
		tenures = append(tenures, open[id])
	}
	for _, e := range events {
		if _, seen := open[e.Claim]; !seen && e.HeldBefore(a) != nil {
			begin(e.Claim, e.Kind, e.HeldBefore(a).Owner, e.HeldBefore(a).Name, time.Time{})
		}
		holds := e.HoldsAfter(a) && e.Action != model.EventRetained
		if t := open[e.Claim]; t != nil && (!holds || t.Owner != e.Owner || t.Name != e.Name) {
			t.Until, t.EndedBy, open[e.Claim] = e.At, e.Action, nil
		}
		if holds && open[e.Claim] == nil {
			begin(e.Claim, e.Kind, e.Owner, e.Name, e.At)
		}
	}
	for _, c := range holders {
		if _, seen := open[c.ID]; !seen && !c.IsRetained() {
			begin(c.ID, c.Kind, c.Owner, c.Name, time.Time{})
		}
	}
	slices.SortStableFunc(tenures, func(x, y *Tenure) int { return x.From.Compare(y.From) })
	slices.Reverse(tenures)
	return tenures
}
