package mirror

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sort"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
)

const concurrentReads = 8

// refresh reads the reports first. So the claims are never older than their pool's mark, and
// any later write moves the mark and has them read again.
func (m *Mirror) refresh(ctx context.Context, old *Snapshot) *Snapshot {
	s := &Snapshot{Unreadable: model.PartialError{}, contents: map[string]contents{}}
	err := m.readPools(ctx, s)
	if err == nil && old.contents == nil {
		err = m.readAll(ctx, s)
	} else if err == nil {
		err = m.readChanges(ctx, old, s)
	}
	s.Pools = slices.DeleteFunc(s.Pools, func(p model.Report) bool { return s.Unreadable[p.Name] != nil })
	if err == nil && m.Counts {
		err = m.findStaleTimes(ctx, s)
	}
	if err != nil {
		return old.failed(err)
	}
	if extra := len(s.Events) - m.Events; extra > 0 {
		s.Events, s.Truncated = slices.Clone(s.Events[extra:]), true
	}
	s.ReadAt = m.Service.Now()
	return s
}

func (m *Mirror) readPools(ctx context.Context, s *Snapshot) (err error) {
	if m.Filter.Pool == "" {
		s.Pools, err = m.Service.Reports(ctx, model.PoolFilter{})
		return s.Unreadable.Merge(err)
	}
	pool, err := m.Service.Report(ctx, m.Filter.Pool)
	if err == nil {
		s.Pools = []model.Report{pool}
	}
	return s.Unreadable.Absorb(m.Filter.Pool, err)
}

// readAll takes many pools to a request.
func (m *Mirror) readAll(ctx context.Context, s *Snapshot) error {
	claims, err := m.Service.List(ctx, m.Filter)
	if err := s.Unreadable.Merge(err); err != nil {
		return err
	}
	// Each pool gets a copy, or one quiet pool would keep the whole first listing in memory.
	byPool := map[string][]model.Claim{}
	for sortClaims(claims); len(claims) > 0; {
		n, pool := 0, claims[0].ID.Pool()
		for n < len(claims) && claims[n].ID.Pool() == pool {
			n++
		}
		byPool[pool], claims = slices.Clone(claims[:n]), claims[n:]
	}
	if s.Events, err = m.readEvents(ctx, model.HistoryFilter{}); s.Unreadable.Merge(err) != nil {
		return err
	}
	lastEvents := map[string]uint64{}
	for _, e := range s.Events {
		lastEvents[e.Pool] = e.Revision
	}
	for _, p := range s.Pools {
		if s.Unreadable[p.Name] == nil {
			s.contents[p.Name] = contents{mark: p.Mark, newest: p.Mark, claims: byPool[p.Name], lastEvent: max(p.Mark.Revision, lastEvents[p.Name])}
		}
	}
	return nil
}

func (m *Mirror) readChanges(ctx context.Context, old, s *Snapshot) error {
	// A pool that is gone has the zero mark, and its history one more event.
	marks := map[string]model.Mark{}
	for pool := range old.contents {
		marks[pool] = model.Mark{}
	}
	for _, p := range s.Pools {
		marks[p.Name] = p.Mark
	}
	var moved []string
	for pool, mark := range marks {
		before, wasRead := old.contents[pool]
		if wasRead {
			s.contents[pool] = before
		}
		if s.Unreadable[pool] == nil && (!wasRead || mark != before.mark) {
			moved = append(moved, pool)
		}
	}
	var (
		mu       sync.Mutex
		added    []*model.Event
		replaced = map[string]bool{}
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentReads)
	for _, pool := range moved {
		group.Go(func() error {
			change, err := m.readChange(ctx, pool, old.contents[pool], marks[pool])
			mu.Lock()
			defer mu.Unlock()
			if errors.Is(err, model.ErrPoolLost) {
				s.Unreadable[pool] = err
				return nil
			} else if err != nil {
				return s.Unreadable.Absorb(pool, s.Unreadable.Merge(err))
			}
			s.contents[pool], added, replaced[pool] = change.contents, append(added, change.events...), change.isWholeHistory
			if marks[pool].IsZero() {
				delete(s.contents, pool)
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	kept := slices.DeleteFunc(slices.Clone(old.Events), func(e *model.Event) bool { return replaced[e.Pool] })
	s.Events, s.Truncated = mergeByTime(kept, added), old.Truncated
	return nil
}

// change is what is new in one pool.
type change struct {
	contents
	events         []*model.Event
	isWholeHistory bool
}

func (m *Mirror) readChange(ctx context.Context, pool string, before contents, mark model.Mark) (c change, err error) {
	if c.mark, c.newest = mark, mark; mark.Behind(before.newest) {
		c.newest = before.newest
	}
	if !mark.IsZero() {
		filter := m.Filter
		filter.Pool = pool
		if c.claims, err = m.Service.List(ctx, filter); err != nil && !errors.Is(err, model.ErrPoolNotFound) {
			return change{}, err
		}
		sortClaims(c.claims)
	} else if err := m.checkDeleted(ctx, pool); err != nil && len(before.claims) > 0 {
		return change{}, err
	}
	filter := model.HistoryFilter{Pool: pool}
	if c.isWholeHistory = mark.UID != before.mark.UID || mark.Epoch != before.mark.Epoch || mark.Behind(before.mark); !c.isWholeHistory {
		filter.AfterRevision = before.lastEvent
	}
	c.events, err = m.readEvents(ctx, filter)
	if c.lastEvent = mark.Revision; len(c.events) > 0 {
		c.lastEvent = max(c.lastEvent, c.events[len(c.events)-1].Revision)
	}
	return c, err
}

// checkDeleted tells a pool that was deleted, which leaves its history, from one that a restore took away.
func (m *Mirror) checkDeleted(ctx context.Context, pool string) error {
	_, err := m.Service.History(ctx, model.HistoryFilter{Pool: pool, Limit: 1})
	if errors.Is(err, model.ErrPoolNotFound) {
		return model.Errorf(model.ErrPoolLost, "Pool %q is gone, with no record of its deletion. Its claims stand as they were, until it is back or this program is restarted.", pool).
			Advise(model.BeginRecovery)
	}
	return err
}

// readEvents asks for one more than it keeps, which shows whether there are more.
func (m *Mirror) readEvents(ctx context.Context, filter model.HistoryFilter) ([]*model.Event, error) {
	if m.Events == 0 {
		return nil, nil
	}
	filter.Limit = m.Events + 1
	history, err := m.Service.History(ctx, filter)
	if errors.Is(err, model.ErrPoolNotFound) {
		return nil, nil
	}
	events := make([]*model.Event, len(history.Events))
	for i := range events {
		events[i] = new(history.Events[i]) // a copy, so that each can be let go by itself
	}
	return events, err
}

// findStaleTimes notes when each pool's next cooling or retention ends.
func (m *Mirror) findStaleTimes(ctx context.Context, s *Snapshot) error {
	now := m.Service.Now()
	for _, p := range s.Pools {
		c := s.contents[p.Name]
		if c.staleAt.After(now) {
			continue
		}
		var ends []time.Time
		for i := range c.claims {
			if end := c.claims[i].RetainedUntil; end.After(now) {
				ends = append(ends, end)
			}
		}
		if !p.Cooling.IsZero() {
			resting, err := m.Service.Resting(ctx, p.Name)
			if err != nil {
				return err
			}
			for _, r := range resting {
				// What ended since the report was read must count too.
				if r.CoolingUntil.After(now.Add(-time.Minute)) {
					ends = append(ends, r.CoolingUntil)
				}
			}
		}
		if c.staleAt = (time.Time{}); len(ends) > 0 {
			c.staleAt = slices.MinFunc(ends, time.Time.Compare)
		}
		s.contents[p.Name] = c
	}
	return nil
}

func sortClaims(claims []model.Claim) {
	sort.Slice(claims, func(i, j int) bool {
		return cmp.Or(cmp.Compare(claims[i].ID.Pool(), claims[j].ID.Pool()), model.CompareAddresses(&claims[i], &claims[j])) < 0
	})
}

// mergeByTime sorts only the end that the added events reach into.
func mergeByTime(sorted, added []*model.Event) []*model.Event {
	if len(added) == 0 {
		return sorted
	}
	byTime := func(a, b *model.Event) int { return a.At.Compare(b.At) }
	from, _ := slices.BinarySearchFunc(sorted, slices.MinFunc(added, byTime), byTime)
	sorted = append(sorted, added...)
	slices.SortStableFunc(sorted[from:], byTime)
	return sorted
}
