package ledger

import (
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

// Resting returns the parts of within that were freed and still rest or cool, in address order.
func (v *View) Resting(within addrs.Set) (ranges []model.RestingRange, err error) {
	runs, err := v.freed(within)
	for _, run := range runs {
		r := model.RestingRange{Range: run.Range, Until: run.FreedAt().Add(run.Rest() + time.Second)}
		if wait := max(v.reuseDelay(), run.Reserved()); wait != 0 && run.FreedAt().After(v.restedSince(wait)) {
			r.CoolingUntil = run.FreedAt().Add(wait + time.Second)
		}
		if r.CoolingUntil.After(r.Until) {
			r.Until = r.CoolingUntil
		}
		if r.Until.After(v.clock.Earlier()) {
			ranges = append(ranges, r)
		}
	}
	return ranges, err
}

func (v *View) freed(within addrs.Set) ([]occupancy.Run, error) {
	return v.taken.FreedAfter(within, v.restedSince(max(v.reuseDelay(), model.RestAfterSeizure.For)))
}

// Cooling returns the parts of within that may not be picked yet. Most pools have none, and read no page for it.
func (v *View) Cooling(within addrs.Set) ([]model.RestingRange, error) {
	if v.reuseDelay() == 0 && !v.hasReservations() {
		return nil, nil
	}
	ranges, err := v.Resting(within)
	return slices.DeleteFunc(ranges, func(r model.RestingRange) bool { return r.CoolingUntil.IsZero() }), err
}

func (v *View) hasReservations() bool { return v.head.ReservedUntil >= v.clock.Earlier().Unix() }

// ReservedUntil returns until when a part of the block is kept for a node that left its group, if it is.
func (v *View) ReservedUntil(block netip.Prefix) (until time.Time, err error) {
	if !v.hasReservations() {
		return until, nil
	}
	runs, err := v.freed(addrs.SetOfPrefixes(block))
	for _, run := range runs {
		if end := run.FreedAt().Add(run.Reserved()); run.Reserved() != 0 && !end.Before(v.clock.Earlier()) {
			until = end
		}
	}
	return until, err
}

// Usage counts the addresses of within, and returns those that cool.
func (v *View) Usage(within addrs.Set) (u model.Usage, cooling addrs.Set, err error) {
	ranges, err := v.Cooling(within)
	if err != nil {
		return u, nil, err
	}
	for _, r := range ranges {
		cooling = append(cooling, r.Range)
	}
	cooling = addrs.NewSet(cooling...)
	u.Total, u.Cooling = within.Size(), cooling.Size()
	u.Used, err = v.taken.CountHeld(within)
	u.Free = u.Total.Sub(u.Used).Sub(u.Cooling)
	return u, cooling, err
}

// Settled returns the view as the next writer will see it: without the retained claims whose time is up.
func (v *View) Settled() (*View, error) {
	tx := v.Rehearse()
	return &tx.View, tx.dropLapsed()
}

// Report returns the pool with its counts.
func (v *View) Report() (r model.Report, err error) {
	if v, err = v.Settled(); err != nil {
		return r, err
	}
	r = model.Report{Pool: v.pool, Claims: v.head.Claims, Mark: v.Mark(), Recovery: v.head.Recovery}
	counted := v.pool.Counted()
	for i, family := range addrs.Families {
		u, cooling, err := v.Usage(counted.Of(family))
		if err != nil {
			return model.Report{}, err
		}
		// What picks skip, a prefix or a request for it can still hold.
		u.Used = v.taken.TotalHeld(family)
		u.Total = u.Used.Add(u.Cooling).Add(u.Free)
		r.ByFamily[i], r.CoolingRanges = u, append(r.CoolingRanges, cooling...)
		r.Usage = r.Add(u)
	}
	for _, sample := range v.head.Trend {
		r.Trend = append(r.Trend, model.Sample{At: time.Unix(int64(sample[0]), 0).UTC(), Used: [2]float64(sample[1:])})
	}
	for _, q := range v.pool.Quotas {
		r.QuotaUses = append(r.QuotaUses, model.QuotaUse{Quota: q, Used: v.head.Totals[q.Owners]})
	}
	return r, nil
}
