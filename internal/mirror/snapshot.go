package mirror

import (
	"iter"
	"maps"
	"slices"
	"sort"
	"time"

	"terraform-provider-ipam/internal/model"
)

// Snapshot is the store as it was last read. It is immutable.
type Snapshot struct {
	// Pools are in the order in which claims try them, and leave out the Unreadable ones.
	Pools      []model.Report
	Unreadable model.PartialError
	// Events are the newest, oldest first. Truncated says that the store has older ones.
	Events    []*model.Event
	Truncated bool
	// Err is why the store cannot be read now, and ReadAt when it last could: zero for never.
	Err    error
	ReadAt time.Time

	contents map[string]contents
}

// contents is what was read of one pool after its report.
type contents struct {
	mark model.Mark
	// newest is the latest mark that the pool has ever shown.
	newest model.Mark
	// claims are in the order of their addresses.
	claims []model.Claim
	// lastEvent is the revision up to which the history was read.
	lastEvent uint64
	// staleAt, if set, is when the pool's counts change with no write.
	staleAt time.Time
}

// Pool returns a pool's report, or nil.
func (s *Snapshot) Pool(name string) *model.Report {
	if i := slices.IndexFunc(s.Pools, func(p model.Report) bool { return p.Name == name }); i >= 0 {
		return &s.Pools[i]
	}
	return nil
}

// ClaimsOf returns a pool's claims by address, as they were last readable. The caller must not change them.
func (s *Snapshot) ClaimsOf(pool string, now time.Time) []model.Claim {
	claims := s.contents[pool].claims
	for i := range claims {
		if claims[i].HasLapsed(now) {
			return slices.DeleteFunc(slices.Clone(claims), func(c model.Claim) bool { return c.HasLapsed(now) })
		}
	}
	return claims
}

// Claims yields the claims of every pool, by the pool's name and then by address.
func (s *Snapshot) Claims(now time.Time) iter.Seq[*model.Claim] {
	return func(yield func(*model.Claim) bool) {
		for _, pool := range slices.Sorted(maps.Keys(s.contents)) {
			claims := s.contents[pool].claims
			for i := range claims {
				if !claims[i].HasLapsed(now) && !yield(&claims[i]) {
					return
				}
			}
		}
	}
}

// Doubt says why claims that are in use may be missing from a pool, or is nil.
func (s *Snapshot) Doubt(pool *model.Report) error {
	switch {
	case pool.Recovery != nil:
		return pool.Recovery.Refusal(pool.Name)
	case pool.Mark.Behind(s.contents[pool.Name].newest):
		return model.Errorf(model.ErrRecovering, "Pool %q went back in time, from revision %d to %d. Its records may lack addresses that are in use.",
			pool.Name, s.contents[pool.Name].newest.Revision, pool.Mark.Revision).Advise(model.BeginRecovery)
	}
	return nil
}

// CheckWhole fails unless the snapshot is current, and has every claim that is in use. A pool
// that has become unreadable stands as it was, so that it holds up no other.
func (s *Snapshot) CheckWhole() error {
	if s.Err != nil {
		return s.Err
	}
	for _, pool := range slices.Sorted(maps.Keys(s.Unreadable)) {
		if _, wasRead := s.contents[pool]; !wasRead {
			return s.Unreadable[pool]
		}
	}
	for i := range s.Pools {
		if err := s.Doubt(&s.Pools[i]); err != nil {
			return err
		}
	}
	return nil
}

func (c contents) isStale(now time.Time) bool { return !c.staleAt.IsZero() && now.After(c.staleAt) }

func (s *Snapshot) isStale(now time.Time) bool {
	return slices.ContainsFunc(s.Pools, func(p model.Report) bool { return s.contents[p.Name].isStale(now) })
}

// InUse returns the claims that are neither expired nor retained, by name and then address, and
// when the first of their leases ends.
func (s *Snapshot) InUse(now time.Time) (claims []model.Claim, nextExpiry time.Time) {
	for c := range s.Claims(now) {
		if status := c.Status(now); status == model.StatusExpired || status == model.StatusRetained {
			continue
		}
		if claims = append(claims, *c); !c.ExpiresAt.IsZero() && (nextExpiry.IsZero() || c.ExpiresAt.Before(nextExpiry)) {
			nextExpiry = c.ExpiresAt
		}
	}
	sort.SliceStable(claims, func(i, j int) bool { return claims[i].Name < claims[j].Name })
	return claims, nextExpiry
}
