package consul

import (
	"context"
	"errors"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/store"
)

// Lock takes the lock and reads in one request, and waits in a blocking query while it is busy.
func (s *Store) Lock(ctx context.Context, lock string, q store.Query) (store.Entries, error) {
	select {
	case <-time.After(s.pacing.get(lock).backoffLeft()):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for started, waited := time.Now(), time.Duration(0); ; waited = time.Since(started) {
		session, err := s.sessionID(ctx)
		if err != nil {
			return nil, err
		}
		entries, err := s.read(ctx, []api.KVTxnOp{{Verb: api.KVLock, Key: lock, Session: session}}, q)
		if !errors.Is(err, store.ErrConflict) {
			s.pacing.update(lock, func(p *pacing) { p.acquired(waited) })
			return entries, err
		}
		if err := s.awaitRelease(ctx, lock); err != nil {
			return nil, err
		}
	}
}

// awaitRelease returns when the lock is free, or has stood still for too long and was broken.
func (s *Store) awaitRelease(ctx context.Context, lock string) error {
	var (
		last    api.KVPair
		breakAt time.Time
	)
	for {
		pair, err := s.watchLock(ctx, lock, last.ModifyIndex, max(time.Until(breakAt), time.Millisecond))
		switch {
		case err != nil || pair == nil || pair.Session == "":
			return err
		case pair.ModifyIndex != last.ModifyIndex:
			last, breakAt = *pair, time.Now().Add(s.pacing.get(lock).breakAfter())
		case !time.Now().Before(breakAt):
			return s.breakLock(ctx, pair)
		}
	}
}

func (s *Store) watchLock(ctx context.Context, lock string, after uint64, wait time.Duration) (pair *api.KVPair, err error) {
	err = s.request(ctx, wait+requestTimeout, store.DeniedError{Right: store.ReadKey, Key: lock}, func(ctx context.Context) (err error) {
		// Not a consistent read: a wrong answer only costs an attempt at the lock.
		pair, _, err = s.client.KV().Get(lock, (&api.QueryOptions{WaitIndex: after, WaitTime: wait}).WithContext(ctx))
		return err
	})
	return pair, err
}

func (s *Store) breakLock(ctx context.Context, stuck *api.KVPair) error {
	s.log.Warn("breaking a lock that has not moved", "lock", stuck.Key)
	_, err := s.transact(ctx, []api.KVTxnOp{{Verb: api.KVDeleteCAS, Key: stuck.Key, Index: stuck.ModifyIndex}})
	if errors.Is(err, store.ErrConflict) {
		return nil
	}
	if err == nil {
		s.pacing.update(stuck.Key, (*pacing).broke)
	}
	return err
}

// Unlock ignores failure: the others then break the lock.
func (s *Store) Unlock(ctx context.Context, lock string) {
	s.pacing.update(lock, (*pacing).released)
	if live := s.session.current.Load(); live != nil {
		_, _ = s.transact(ctx, []api.KVTxnOp{{Verb: api.KVUnlock, Key: lock, Session: live.id}})
	}
}
