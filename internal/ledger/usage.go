package ledger

import (
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

func (v *View) cooling(within addrs.Set) ([]occupancy.Run, error) {
	return v.taken.FreedAfter(within, v.restedSince(v.reuseDelay()))
}

func (v *View) coolingSet(within addrs.Set) (addrs.Set, error) {
	runs, err := v.cooling(within)
	ranges := make(addrs.Set, len(runs))
	for i, run := range runs {
		ranges[i] = run.Range
	}
	return addrs.NewSet(ranges...), err
}

// Usage counts the addresses of within.
func (v *View) Usage(within addrs.Set) (u model.Usage, err error) {
	cooling, err := v.coolingSet(within)
	if err != nil {
		return model.Usage{}, err
	}
	u.Total, u.Cooling = within.Size(), cooling.Size()
	u.Used, err = v.taken.CountHeld(within)
	u.Free = u.Total.Sub(u.Used).Sub(u.Cooling)
	return u, err
}

// Report returns the pool with its counts.
func (v *View) Report() (r model.Report, err error) {
	r = model.Report{Pool: v.pool, Claims: v.head.Claims}
	for i, family := range addrs.Families {
		u, err := v.Usage(v.pool.Counted().Of(family))
		if err != nil {
			return model.Report{}, err
		}
		r.ByFamily[i] = u
		r.Usage = model.Usage{Total: r.Total.Add(u.Total), Used: r.Used.Add(u.Used), Cooling: r.Cooling.Add(u.Cooling), Free: r.Free.Add(u.Free)}
	}
	r.CoolingRanges, err = v.coolingSet(v.pool.Counted())
	return r, err
}

// CoolingEnds returns when the first cooling address of within can be picked again, if there is one.
func (v *View) CoolingEnds(within addrs.Set) (first time.Time, err error) {
	cooling, err := v.cooling(within)
	for _, run := range cooling {
		if at := run.FreedAt().Add(v.reuseDelay() + time.Second); first.IsZero() || at.Before(first) {
			first = at
		}
	}
	return first, err
}
