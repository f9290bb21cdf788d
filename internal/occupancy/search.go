package occupancy

import (
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// visitor steers a walk. Its callbacks return false to end it.
type visitor struct {
	// passOver picks the links that need not be opened. It has no effects.
	passOver func(*summary) bool
	// passed, if set, sees each of those links in its turn.
	passed func(*summary) bool
	run    func(Run) bool
}

// walk visits, in address order, what overlaps r, and reports whether it reached the end.
func (m *Map) walk(n *node, r netipx.IPRange, v visitor) (bool, error) {
	start, end := n.overlapping(r)
	for i := start; i < end; i++ {
		more := true
		switch {
		case len(n.links) == 0:
			more = v.run(n.runs[i])
		case v.passOver != nil && v.passOver(&n.links[i].summary):
			more = v.passed == nil || v.passed(&n.links[i].summary)
		default:
			child, err := m.pages.child(n.links[i:end], v.passOver)
			if err == nil {
				more, err = m.walk(child, r, v)
			}
			if err != nil {
				return false, err
			}
		}
		if !more {
			return false, nil
		}
	}
	return true, nil
}

func (m *Map) walkRange(r netipx.IPRange, v visitor) (bool, error) {
	return m.walk(m.tree(addrs.FamilyOf(r.From())), r, v)
}

// Held visits, whole, the held runs that overlap r, until visit returns false.
func (m *Map) Held(r netipx.IPRange, visit func(Run) bool) error {
	_, err := m.walkRange(r, visitor{
		passOver: func(s *summary) bool { return s.held.IsZero() },
		run:      func(run Run) bool { return !run.Held() || visit(run) },
	})
	return err
}

// FreedAfter returns the parts of within that were released after the given time.
func (m *Map) FreedAfter(within addrs.Set, after time.Time) ([]Run, error) {
	var runs []Run
	cutoff := max(after.Unix(), 0)
	for _, r := range within {
		_, err := m.walkRange(r, visitor{
			passOver: func(s *summary) bool { return s.newestFreed <= cutoff },
			run: func(run Run) bool {
				if run.freedAt > cutoff {
					run.Range = addrs.Overlap(run.Range, r)
					runs = append(runs, run)
				}
				return true
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// CountHeld returns how many addresses of within are held.
func (m *Map) CountHeld(within addrs.Set) (addrs.Count, error) {
	var count addrs.Count
	for _, r := range within {
		_, err := m.walkRange(r, visitor{
			passOver: func(s *summary) bool { return r.Contains(s.span.From()) && r.Contains(s.span.To()) },
			passed: func(s *summary) bool {
				count = count.Add(s.held)
				return true
			},
			run: func(run Run) bool {
				if run.Held() {
					count = count.Add(addrs.Size(addrs.Overlap(run.Range, r)))
				}
				return true
			},
		})
		if err != nil {
			return addrs.Count{}, err
		}
	}
	return count, nil
}

// GapSearch describes the free ranges that a pick can use.
type GapSearch struct {
	Within addrs.Set
	// CoolingAfter makes releases later than this time count as occupied.
	CoolingAfter time.Time
	// Now tells which reservations have ended. The others count as occupied.
	Now time.Time
	// RestedBy, if set, makes runs that rest beyond it count as occupied, and MaxRest those with a longer rest.
	RestedBy time.Time
	MaxRest  time.Duration
	// HostBits lets the search pass over gaps that hold no aligned block of that size.
	HostBits int
	// Singles, if set, covers Within and every single address that is held. Pages whose
	// gaps all lie outside it are then passed over too.
	Singles addrs.Set
}

func (g *GapSearch) hasNothingIn(s *summary) bool {
	if s.oldestFreed != 0 {
		return s.widestGap == 0 && !g.hasRested(s.oldestFreed)
	}
	return s.widestGap <= g.HostBits || (g.Singles != nil && g.Singles.Clip(s.span).Size() == s.singles)
}

func (g *GapSearch) hasRested(restOrder int64) bool {
	return g.RestedBy.IsZero() || restOrder+int64(MinRest/time.Second) <= g.RestedBy.Unix()
}

func (g *GapSearch) admits(run Run) bool {
	isReserved := run.reserved != 0 && run.freedAt+run.reserved >= g.Now.Unix()
	isCooling := run.freedAt > g.CoolingAfter.Unix()
	restsTooLong := !g.hasRested(run.restOrder()) || (g.MaxRest != 0 && run.Rest() > g.MaxRest)
	return !run.Held() && !isReserved && !isCooling && !restsTooLong
}

// Gaps visits the free ranges in address order, each as long as it goes within the
// search, until visit returns false.
func (m *Map) Gaps(g GapSearch, visit func(netipx.IPRange) bool) error {
	for _, r := range g.Within {
		next := r.From()
		occupied := func(span netipx.IPRange) bool {
			more := !next.Less(span.From()) || visit(netipx.IPRangeFrom(next, span.From().Prev()))
			next = span.To().Next()
			return more
		}
		more, err := m.walkRange(r, visitor{
			passOver: g.hasNothingIn,
			passed:   func(s *summary) bool { return occupied(s.span) },
			run:      func(run Run) bool { return g.admits(run) || occupied(run.Range) },
		})
		if rest := netipx.IPRangeFrom(next, r.To()); !more || (rest.IsValid() && !visit(rest)) {
			return err
		}
	}
	return nil
}

// Each visits every run, held or freed, in address order.
func (m *Map) Each(visit func(Run)) error {
	for _, f := range addrs.Families {
		_, err := m.walkRange(f.Space(), visitor{run: func(run Run) bool {
			visit(run)
			return true
		}})
		if err != nil {
			return err
		}
	}
	return nil
}

// TotalHeld returns how many addresses of a family are held. It reads no page.
func (m *Map) TotalHeld(f addrs.Family) addrs.Count { return m.tree(f).summary().held }
