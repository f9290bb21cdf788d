// Package mirror keeps a copy of a store's pools, claims and history in memory, for the faces
// that run for long. It waits on the store for a change, and then reads only the pools that moved.
package mirror

import (
	"cmp"
	"context"
	"time"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

const (
	minBackoff = 250 * time.Millisecond
	maxBackoff = 5 * time.Second
)

// Mirror says what to copy.
type Mirror struct {
	Service *ipam.Service
	// Filter selects the claims, and with its Pool also the pools.
	Filter model.Filter
	// Events is how many of the newest events to keep.
	Events int
	// Counts keeps the pools' counts current as cooling and retention end, which no write announces.
	Counts bool
}

// Read takes one snapshot.
func (m *Mirror) Read(ctx context.Context) *Snapshot { return m.refresh(ctx, &Snapshot{}) }

// Follow publishes a snapshot at the start, after each change and after each failure, until
// the context ends. A snapshot with an error holds what the last good one did.
func (m *Mirror) Follow(ctx context.Context, publish func(*Snapshot)) {
	var (
		last    = &Snapshot{}
		version store.Version
		backoff time.Duration
	)
	for {
		next, err := m.Service.Wait(ctx, version)
		started := time.Now()
		switch {
		case err != nil:
			last = last.failed(err)
		case next == version && !last.isStale(m.Service.Now()):
			confirmed := *last
			confirmed.ReadAt, last = m.Service.Now(), &confirmed
		default:
			last = m.refresh(ctx, last)
		}
		if ctx.Err() != nil {
			return
		}
		publish(last)
		// Pausing for as long as the read took keeps a busy store from being read without a break.
		pause := min(time.Since(started), maxBackoff)
		if last.Err == nil {
			version, backoff = next, 0
		} else {
			version, backoff = 0, min(cmp.Or(2*backoff, minBackoff), maxBackoff)
		}
		select {
		case <-time.After(max(pause, backoff)):
		case <-ctx.Done():
			return
		}
	}
}

func (s Snapshot) failed(err error) *Snapshot {
	s.Err = err
	return &s
}
