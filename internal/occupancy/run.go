// Package occupancy records which addresses of a pool are held, and by which claim.
//
// The record is a B-tree of runs for each family, cut into pages of a few KB. Each link
// carries the hash of its page and a summary of what lies below it. So a search reads only
// the pages that can answer it, a cached page is known to be current, and a damaged one is
// never mistaken for free space.
package occupancy

import (
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// Holder identifies a claim within its pool.
type Holder = model.Serial

// Run is a stretch of addresses with one holder, or one that was freed at one time.
type Run struct {
	Range  netipx.IPRange
	Holder Holder
	// IsPrefix tells a delegated prefix from single addresses.
	IsPrefix bool
	// freedAt is in Unix seconds, and 0 while the run is held.
	freedAt int64
	// extraRest is how much longer than MinRest it rests, and reserved for how long nobody may
	// pick it, both in seconds.
	extraRest, reserved int64
}

// MinRest is the shortest rest, and that of every run in stored format 1.
const MinRest = 10 * time.Minute

// Freed returns the run that remembers when r was released.
func Freed(r netipx.IPRange, at time.Time) Run { return Run{Range: r, freedAt: at.Unix()} }

// Resting returns a freed run that rests for so long after its release, and is reserved for the first part of that.
func (r Run) Resting(rest, reserved time.Duration) Run {
	r.extraRest, r.reserved = int64((max(rest, reserved, MinRest)-MinRest)/time.Second), int64(reserved/time.Second)
	return r
}

// Rest is how long a freed run rests.
func (r Run) Rest() time.Duration { return MinRest + time.Duration(r.extraRest)*time.Second }

// Reserved is for how long after its release a run is reserved.
func (r Run) Reserved() time.Duration { return time.Duration(r.reserved) * time.Second }

// restOrder is MinRest before a freed run's rest ends, and 0 for a held run.
func (r Run) restOrder() int64 { return r.freedAt + r.extraRest }

// Held reports whether a claim holds the run.
func (r Run) Held() bool { return r.freedAt == 0 }

// FreedAt is when a run that is not held was released.
func (r Run) FreedAt() time.Time { return time.Unix(r.freedAt, 0).UTC() }

// summary describes all the runs below a link.
type summary struct {
	span netipx.IPRange
	held addrs.Count
	// singles counts the held addresses that are not part of a prefix.
	singles addrs.Count
	// widestGap is 1 + the host bits of the largest aligned block between runs; 0 without a gap.
	widestGap int
	// oldestFreed and newestFreed bound the restOrder of the freed runs, and are 0 when every run is held.
	oldestFreed, newestFreed int64
}

func (r Run) summary() summary {
	s := summary{span: r.Range, oldestFreed: r.restOrder(), newestFreed: r.restOrder()}
	if r.Held() {
		s.held = addrs.Size(r.Range)
		if !r.IsPrefix {
			s.singles = s.held
		}
	}
	return s
}

// extend adds the summary of runs that lie after all of s.
func (s *summary) extend(next summary) {
	if !s.span.From().IsValid() {
		*s = next
		return
	}
	if after := s.span.To().Next(); after != next.span.From() {
		gap := netipx.IPRangeFrom(after, next.span.From().Prev())
		s.widestGap = max(s.widestGap, 1+addrs.WidestBlock(gap))
	}
	s.span = netipx.IPRangeFrom(s.span.From(), next.span.To())
	s.held = s.held.Add(next.held)
	s.singles = s.singles.Add(next.singles)
	s.widestGap = max(s.widestGap, next.widestGap)
	s.newestFreed = max(s.newestFreed, next.newestFreed)
	if s.oldestFreed == 0 || (next.oldestFreed != 0 && next.oldestFreed < s.oldestFreed) {
		s.oldestFreed = next.oldestFreed
	}
}

// isContinuedBy reports whether next follows at once and rests alike. Joining such runs keeps
// a busy pool's memory of releases small.
func (r Run) isContinuedBy(next Run) bool {
	return r.extraRest != 0 && r.freedAt == next.freedAt && r.extraRest == next.extraRest && r.reserved == next.reserved &&
		r.Range.To().Next() == next.Range.From()
}
