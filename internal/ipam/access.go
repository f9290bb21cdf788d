package ipam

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
func (s *Service) retry(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	var last error
	for attempt := 0; ; attempt++ {
		err := work(ctx)
		if store.IsTransient(err) || errors.Is(err, store.ErrConflict) {
			last = err
			if err = backOff(ctx, attempt); err == nil {
				continue
			}
		}
		return s.explain(err, last)
	}
}

// backOff sleeps for a random time that grows with the attempt, up to half a second.
func backOff(ctx context.Context, attempt int) error {
	select {
	case <-time.After(rand.N(4 * time.Millisecond << min(attempt, 7))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Service) read(ctx context.Context, q store.Query) (entries store.Entries, err error) {
	err = s.retry(ctx, func(ctx context.Context) (err error) {
		entries, err = s.store.Read(ctx, q)
		return err
	})
	return entries, err
}

// readEach reads what query names for any number of items, each of the given width in
// operations. Unlike one read, the answer does not come from one moment.
func readEach[T any](ctx context.Context, s *Service, items []T, width int, query func(*store.Query, T)) (store.Entries, error) {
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
			entries, err := s.read(ctx, q)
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
func (s *Service) explain(err, last error) error {
	if _, explained := errors.AsType[*model.Error](err); explained || err == nil {
		return err
	}
	if denied, ok := errors.AsType[*store.DeniedError](err); ok {
		return s.explainDenial(denied)
	}
	switch {
	case errors.Is(err, context.Canceled):
		return model.Errorf(model.ErrInterrupted, "The operation was cancelled.").Because(err)
	case errors.Is(err, context.DeadlineExceeded):
		reason := "it did not answer, or another process kept it busy"
		if last != nil {
			reason = last.Error()
		}
		return model.Errorf(model.ErrUnavailable, "Gave up on %s after %s: %s.\nCheck that it is healthy, or raise timeout (IPAM_TIMEOUT).",
			s.store, model.Duration(s.timeout), reason).Because(err)
	}
	return model.Errorf(model.ErrUnavailable, "Cannot use %s: %v.\n"+
		"The store is set by the provider's consul or file argument, or by CONSUL_HTTP_ADDR or IPAM_FILE.", s.store, err).Because(err)
}

func (s *Service) explainDenial(denied *store.DeniedError) error {
	const remedy = "Add that rule to its policy, or set another token (consul.token or CONSUL_HTTP_TOKEN)."
	var action, rule string
	switch denied.Right {
	case store.ValidToken:
		return model.Errorf(model.ErrDenied, "%s does not know the token (ACL not found).\n"+
			"Set consul.token or CONSUL_HTTP_TOKEN to the SecretID of a token that exists.", s.store).Because(denied)
	case store.WriteSession:
		action, rule = "create a session", `session_prefix "" { policy = "write" }`
	case store.ReadKey:
		action, rule = "read "+denied.Key, fmt.Sprintf(`key_prefix %q { policy = "read" }`, s.keys)
	case store.WriteKey:
		action, rule = "write "+denied.Key, s.keys.writeRule(denied.Key)
	}
	return model.Errorf(model.ErrDenied, "The token may not %s in %s. It needs the rule:\n  %s\n%s", action, s.store, rule, remedy).Because(denied)
}
