package ledger

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"net/netip"
	"slices"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// A transaction's events lie in one key, history/SEGMENT/BUCKET/REVISION. A segment is pruned
// whole, by one operation and with no read. A bucket holds the transactions that concern only
// one stretch of 16 addresses, so that the history of an address is a small part of the whole.

const (
	// segments is into about how many parts the history is cut, by count and by age.
	segments     = 16
	buckets      = 64
	commonBucket = "all"
)

// historyIndex is what a head says about its history.
type historyIndex struct {
	// Every event after revision From is there. Since is the time of that.
	From     uint64    `json:"from,omitzero"`
	Since    time.Time `json:"since,omitzero"`
	Segments []segment `json:"segments,omitzero"`
	// Span covers every address that was ever in an event, or offered when events were lost.
	Span addrs.Ranges `json:"span,omitzero"`
}

type segment struct {
	// First is the revision that opened it, at the time Opened. Last is the time of its newest event.
	First  uint64 `json:"r"`
	Events int    `json:"n"`
	Opened int64  `json:"o"`
	Last   int64  `json:"l"`
}

func (x *historyIndex) events() (n int) {
	for _, s := range x.Segments {
		n += s.Events
	}
	return n
}

// since returns from when on nothing is missing. A pool that is still in format 1 has no history at all.
func (x *historyIndex) since(now time.Time) time.Time {
	if x.Since.IsZero() {
		return now
	}
	return x.Since
}

func (k ledgerKeys) segment(s segment) string { return fmt.Sprintf("%s%012x/", k.history(), s.First) }

func bucketOf(a netip.Addr) string {
	raw := a.As16()
	raw[15] &^= 0x0f
	return fmt.Sprintf("%02x", crc32.ChecksumIEEE(raw[:])%buckets)
}

// record adds events to the transaction.
func (tx *Tx) record(events ...model.Event) {
	for _, e := range events {
		if e.At.IsZero() {
			e.At, e.Via, e.Actor = tx.clock.Store, tx.book.ledger.via, tx.book.ledger.actor
		}
		var previous model.Event
		if n := len(tx.events); n > 0 {
			previous = tx.events[n-1]
		}
		tx.events, tx.eventBytes = append(tx.events, e), tx.eventBytes+storedSize(&e, &previous)
		tx.edits++
	}
}

// sealHistory returns the writes that add the transaction's events and prune old ones.
func (tx *Tx) sealHistory() (ops []store.Op) {
	x, revision := &tx.head.History, tx.head.Revision+1
	x.Since, x.Segments = x.since(tx.clock.Store), slices.Clone(x.Segments)
	keep := time.Duration(model.DefaultKeepHistory)
	if tx.pool != nil {
		keep = time.Duration(cmp.Or(tx.pool.KeepHistory, model.DefaultKeepHistory))
	}
	if len(tx.events) > 0 {
		first, last := tx.events[0].At.Unix(), tx.clock.Later().Unix()
		if tx.head.Closed == closedForImport {
			last = tx.events[len(tx.events)-1].At.Unix()
		}
		if n := len(x.Segments); n == 0 || x.Segments[n-1].isClosed(tx.clock.Earlier(), keep, tx.head.Closed != "") {
			x.Segments = append(x.Segments, segment{First: revision, Opened: max(first, last)})
		}
		open := &x.Segments[len(x.Segments)-1]
		open.Events, open.Last = open.Events+len(tx.events), max(open.Last, last)
		key := fmt.Sprintf("%s%s/%012x", tx.book.keys.segment(*open), x.cover(tx.events), revision)
		ops = append(ops, store.Op{Verb: store.Put, Key: key, Value: encodeEvents(tx.events)})
	}
	if len(x.Segments) == 0 || tx.head.Closed != "" {
		return ops
	}
	if oldest := x.Segments[0]; x.events() > model.MaxEvents || oldest.Last < tx.clock.Earlier().Add(-keep).Unix() {
		ops = append(ops, store.Op{Verb: store.DeleteTree, Key: tx.book.keys.segment(oldest)})
		x.Segments, x.From, x.Since = x.Segments[1:], revision, time.Unix(oldest.Last+1, 0).UTC()
		if len(x.Segments) > 0 {
			x.From = x.Segments[0].First - 1
		}
	}
	return ops
}

func (s *segment) isClosed(now time.Time, keep time.Duration, isImporting bool) bool {
	return s.Events >= model.MaxEvents/segments || (!isImporting && now.Sub(time.Unix(s.Opened, 0)) > keep/segments)
}

// cover widens the span to the events' addresses, and returns their bucket.
func (x *historyIndex) cover(events []model.Event) (bucket string) {
	x.Span = slices.Clone(x.Span)
	for i := range events {
		blocks := events[i].Blocks
		if before := events[i].Before; before != nil {
			blocks = slices.Concat(blocks, before.Blocks)
		}
		if len(blocks) == 0 {
			bucket = commonBucket
		}
		for _, block := range blocks {
			x.widen(netipx.RangeOfPrefix(block))
			if bucket == commonBucket {
				continue
			}
			if own := bucketOf(block.Addr()); block.IsSingleIP() && cmp.Or(bucket, own) == own {
				bucket = own
			} else {
				bucket = commonBucket
			}
		}
	}
	return bucket
}

func (x *historyIndex) widen(r netipx.IPRange) {
	i := slices.IndexFunc(x.Span, func(e addrs.Entry) bool { return e.Range.From().Is4() == r.From().Is4() })
	if i < 0 {
		x.Span = append(x.Span, addrs.Entry{Range: r})
		return
	}
	ends := []netip.Addr{x.Span[i].Range.From(), x.Span[i].Range.To(), r.From(), r.To()}
	x.Span[i].Range = netipx.IPRangeFrom(slices.MinFunc(ends, netip.Addr.Compare), slices.MaxFunc(ends, netip.Addr.Compare))
}
