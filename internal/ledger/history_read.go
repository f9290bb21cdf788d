package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// History returns the events that the filter selects, of deleted pools too. With an address,
// it adds the starts of recoveries, which tell where events may be missing. A
// model.PartialError names the pools that are left out.
func (l *Ledger) History(ctx context.Context, f model.HistoryFilter) (model.History, error) {
	pools, err := []string{f.Pool}, error(nil)
	if f.Pool == "" {
		pools, err = l.ledgerNames(ctx)
	}
	if err != nil {
		return model.History{}, err
	}
	h, passedOver := model.History{Since: map[string]time.Time{}}, model.PartialError{}
	states, _, err := l.heads(ctx, pools, nil)
	if err := passedOver.Merge(err); err != nil {
		return model.History{}, err
	}
	var parts []historyPart
	for _, pool := range pools {
		if st := states[pool]; st != nil {
			h.Since[pool] = st.head.History.since(l.Clock().Store)
			parts = append(parts, st.head.History.parts(l.keys.ledger(pool), &f)...)
		}
	}
	// With the newest first, a limit soon makes the others needless.
	slices.SortStableFunc(parts, func(a, b historyPart) int { return cmp.Compare(b.Last, a.Last) })
	for len(parts) > 0 {
		if f.Limit > 0 && len(h.Events) == f.Limit && parts[0].Last < h.Events[0].At.Unix() {
			break
		}
		var q store.Query
		q, parts = nextParts(parts, f.Address.IsValid())
		entries, err := l.read(ctx, q)
		if err != nil {
			return model.History{}, err
		}
		h.Events = append(h.Events, l.keys.eventsIn(entries, &f, passedOver)...)
		if f.Limit > 0 && len(h.Events) >= f.Limit {
			sortEvents(h.Events)
			h.Events = slices.Delete(h.Events, 0, len(h.Events)-f.Limit)
		}
	}
	sortEvents(h.Events)
	return h, passedOver.OrNil()
}

// ledgerNames lists the pools that have a ledger, deleted ones too.
func (l *Ledger) ledgerNames(ctx context.Context) (pools []string, err error) {
	err = l.retry(ctx, func(ctx context.Context) (err error) {
		pools, err = l.store.Folders(ctx, l.keys.ledgers())
		return err
	})
	return pools, err
}

// historyPart is the trees of one segment that a filter needs.
type historyPart struct {
	segment
	trees []string
}

func (x *historyIndex) parts(keys ledgerKeys, f *model.HistoryFilter) (parts []historyPart) {
	if f.Address.IsValid() && !x.Span.Set().Covers(addrs.One(f.Address)) {
		return nil
	}
	for i, s := range x.Segments {
		tree := keys.segment(s)
		switch {
		case s.Last < f.Since.Unix(), i+1 < len(x.Segments) && x.Segments[i+1].First <= f.AfterRevision+1:
		case f.Address.IsValid():
			parts = append(parts, historyPart{s, []string{tree + commonBucket + "/", tree + bucketOf(f.Address) + "/"}})
		default:
			parts = append(parts, historyPart{s, []string{tree}})
		}
	}
	return parts
}

// nextParts takes as many parts as one request should carry.
func nextParts(parts []historyPart, isNarrow bool) (q store.Query, rest []historyPart) {
	room := 8_000
	if isNarrow {
		room *= 4
	}
	for ; len(parts) > 0 && room > 0 && q.Len()+2 < store.MaxOperations; parts = parts[1:] {
		q.Trees, room = append(q.Trees, parts[0].trees...), room-parts[0].Events
	}
	return q, parts
}

func (k keyspace) eventsIn(entries store.Entries, f *model.HistoryFilter, passedOver model.PartialError) (selected []model.Event) {
	mayMatch := prefilter(f)
	for key, entry := range entries {
		if !strings.Contains(key, "/history/") || strings.HasSuffix(key, "/") || !mayMatch(entry.Value) {
			continue
		}
		pool, _ := k.poolOf(key)
		events, err := decodeEvents(entry, pool)
		if err != nil {
			passedOver[pool] = err
		}
		for i := range events {
			if e := &events[i]; f.Matches(e) || (f.Address.IsValid() && e.Action == model.EventRecoveryStarted) {
				selected = append(selected, *e)
			}
		}
	}
	return selected
}

// prefilter tells from a value's text that it need not be decoded.
func prefilter(f *model.HistoryFilter) func(value []byte) bool {
	var words [][]byte
	switch {
	case f.Address.IsValid():
		words = [][]byte{[]byte(`"` + f.Address.String() + "/"), encode(model.KindPrefix), encode(model.EventRecoveryStarted)}
	case f.Owner != "" || f.Name != "":
		words = [][]byte{encode(cmp.Or(f.Name, f.Owner))}
	}
	return func(value []byte) bool {
		return words == nil || slices.ContainsFunc(words, func(word []byte) bool { return bytes.Contains(value, word) })
	}
}

// sortEvents orders by time, but each pool's events by revision, which no wrong clock upsets.
func sortEvents(events []model.Event) {
	slices.SortStableFunc(events, func(a, b model.Event) int {
		return cmp.Or(cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Revision, b.Revision))
	})
	if len(events) == 0 || events[0].Pool == events[len(events)-1].Pool {
		return
	}
	order, reached := make([]int, len(events)), make([]int64, len(events))
	for i := range events {
		if order[i], reached[i] = i, events[i].At.Unix(); i > 0 && events[i-1].Pool == events[i].Pool {
			reached[i] = max(reached[i], reached[i-1])
		}
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Or(cmp.Compare(reached[i], reached[j]), i-j) })
	byPool := slices.Clone(events)
	for i, from := range order {
		events[i] = byPool[from]
	}
}

// Ending returns the last event after a revision in which a claim gave an address up, or nil.
// isSure is set if the history reaches back that far.
func (v *View) Ending(id model.ID, a netip.Addr, after uint64) (ending *model.Event, isSure bool, err error) {
	f, keys, passedOver := model.HistoryFilter{Address: a, AfterRevision: after}, v.book.ledger.keys, model.PartialError{}
	x := &v.head.History
	for parts := x.parts(v.book.keys, &f); len(parts) > 0; {
		var q store.Query
		q, parts = nextParts(parts, true)
		q.Keys = []string{v.book.keys.head()}
		entries, err := v.reads.read(q)
		if err != nil {
			return nil, false, err
		}
		// Only pruning matters of what has happened since the view.
		now, err := decodeHead(entries[v.book.keys.head()])
		if x = &now.History; err != nil {
			return nil, false, err
		}
		for _, e := range keys.eventsIn(entries, &f, passedOver) {
			givesUp := e.Claim == id && e.HeldBefore(a) != nil && (!e.HoldsAfter(a) || e.Action == model.EventRetained)
			if givesUp && (ending == nil || e.Revision > ending.Revision) {
				ending = &e
			}
		}
	}
	return ending, x.From <= after && len(passedOver) == 0, nil
}

// PruneDeleted removes the ledgers of deleted pools whose history is past its time, and names them.
func (l *Ledger) PruneDeleted(ctx context.Context) (pruned []string, err error) {
	pools, err := l.ledgerNames(ctx)
	if err != nil {
		return nil, err
	}
	states, _, err := l.heads(ctx, pools, nil)
	if model.IsFatal(err) {
		return nil, err
	}
	for _, pool := range pools {
		st, keys := states[pool], l.keys.ledger(pool)
		if st == nil || st.head.Deleted == nil || !l.Clock().Earlier().After(st.head.Deleted.Expires) {
			continue
		}
		_, err := l.store.Commit(ctx, "", []store.Op{{Verb: store.Check, Key: keys.head(), Version: st.headVersion}, {Verb: store.DeleteTree, Key: string(keys)}})
		if _, denied := errors.AsType[*store.DeniedError](err); err == nil {
			pruned = append(pruned, pool)
		} else if !denied && !errors.Is(err, store.ErrConflict) {
			return pruned, l.explain(err, nil)
		}
	}
	return pruned, nil
}
