package ledger

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// retry runs work until it gets past failures that may pass, or the timeout ends.
func (l *Ledger) retry(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, l.timeout)
	defer cancel()
	var last error
	for attempt := 0; ; attempt++ {
		err := work(ctx)
		if store.IsTransient(err) || errors.Is(err, store.ErrConflict) {
			last = err
			if err = backoff(ctx, attempt); err == nil {
				continue
			}
		}
		return l.explain(err, last)
	}
}

// backoff sleeps for a random time that grows with the attempt, up to half a second.
func backoff(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(4 * time.Millisecond << min(attempt, 7))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *Ledger) read(ctx context.Context, q store.Query) (entries store.Entries, err error) {
	err = l.retry(ctx, func(ctx context.Context) (err error) {
		entries, err = l.store.Read(ctx, q)
		return err
	})
	return entries, err
}

// readEach reads what query names for any number of items, each of the given width in
// operations. Unlike one read, the answer does not come from one moment.
func readEach[T any](ctx context.Context, l *Ledger, items []T, width int, query func(*store.Query, T)) (store.Entries, error) {
	var (
		mutex sync.Mutex
		all   = store.Entries{}
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for chunk := range slices.Chunk(items, store.MaxOperations/width) {
		group.Go(func() error {
			var q store.Query
			for _, item := range chunk {
				query(&q, item)
			}
			entries, err := l.read(ctx, q)
			mutex.Lock()
			defer mutex.Unlock()
			maps.Copy(all, entries)
			return err
		})
	}
	return all, group.Wait()
}

// explain turns a failure of the store or the context into an Error. last is the most
// recent passing failure, which says why time ran out.
func (l *Ledger) explain(err, last error) error {
	if _, explained := errors.AsType[*model.Error](err); explained || err == nil {
		return err
	}
	if denied, ok := errors.AsType[*store.DeniedError](err); ok {
		return l.explainDenial(denied)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return model.Errorf(model.ErrInterrupted, "The operation was cancelled.").Because(err)
	case errors.Is(err, context.DeadlineExceeded):
		reason := "it did not answer, or another process kept it busy"
		if last != nil {
			reason = last.Error()
		}
		return model.Errorf(model.ErrUnavailable, "Gave up on %s after %s: %s.",
			l.store, model.Duration(l.timeout), reason).Advise(model.RaiseTimeout).Because(err)
	}
	return model.Errorf(model.ErrUnavailable, "Cannot use %s: %v.", l.store, err).Advise(model.CheckStoreSettings).Because(err)
}

func (l *Ledger) explainDenial(denied *store.DeniedError) error {
	var action, rule string
	switch denied.Right {
	case store.ValidToken:
		return model.Errorf(model.ErrDenied, "%s does not know the token (ACL not found).", l.store).Advise(model.SetToken).Because(denied)
	case store.WriteSession:
		action, rule = "create a session", `session_prefix "" { policy = "write" }`
	case store.ReadKey:
		action, rule = "read "+denied.Key, fmt.Sprintf(`key_prefix %q { policy = "read" }`, l.keys)
	case store.ListKeys:
		action, rule = "list "+denied.Key, fmt.Sprintf(`key_prefix %q { policy = "list" }`, l.keys)
	case store.FireEvent:
		action, rule = "fire the event "+denied.Key, `event_prefix "ipam" { policy = "write" }`
	case store.WriteKey:
		action, rule = "write "+denied.Key, l.keys.writeRule(denied.Key)
	}
	return model.Errorf(model.ErrDenied, "The token may not %s in %s. It needs the rule:\n  %s", action, l.store, rule).Advise(model.AddRule).Because(denied)
}
