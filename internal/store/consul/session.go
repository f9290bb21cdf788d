package consul

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/hashicorp/consul/api"
	"golang.org/x/sync/semaphore"

	"terraform-provider-ipam/internal/store"
)

const (
	sessionTTL = 30 * time.Second
	// exitTimeout fits in the 2 s that Terraform gives a provider to stop.
	exitTimeout = 1500 * time.Millisecond
)

// session is the one Consul session that all locks of a Store are held by.
type session struct {
	// creating is a mutex whose wait can be cancelled.
	creating *semaphore.Weighted
	current  atomic.Pointer[liveSession]
}

type liveSession struct {
	id           string
	stopRenewing context.CancelFunc
}

var sessionDenied = store.DeniedError{Right: store.WriteSession}

func (s *Store) sessionID(ctx context.Context) (string, error) {
	if err := s.session.creating.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer s.session.creating.Release(1)
	if live := s.session.current.Load(); live != nil {
		return live.id, nil
	}
	// A lock delay of 0 would mean 15 s, and health checks would tie the session to the agent.
	entry := &api.SessionEntry{Name: "ipam", TTL: sessionTTL.String(), LockDelay: time.Millisecond}
	var id string
	err := s.request(ctx, requestTimeout, sessionDenied, func(ctx context.Context) (err error) {
		id, _, err = s.client.Session().CreateNoChecks(entry, writeOptions(ctx))
		return err
	})
	if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusInternalServerError && s.isRemote(ctx) {
		// Not wrapped, since no retry would help.
		return "", fmt.Errorf("the agent is in another datacenter, and cannot make the session that a write needs (%s): "+
			"give the address of an agent in %s", status.Error(), s.datacenter)
	}
	if unavailable, ok := errors.AsType[*store.UnavailableError](err); ok {
		unavailable.NotSent = true // the transaction that wanted the session was not
	}
	if err != nil {
		return "", err
	}
	renewing, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.session.current.Store(&liveSession{id: id, stopRenewing: stop})
	go s.renew(renewing, id)
	return id, nil
}

// isRemote reports whether the agent is known to be outside the datacenter that was named.
func (s *Store) isRemote(ctx context.Context) bool {
	if s.datacenter == "" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	// Unlike the agent's own description, this list needs no right.
	var nearestFirst []string
	_, err := s.client.Raw().Query("/v1/catalog/datacenters", &nearestFirst, new(api.QueryOptions).WithContext(ctx))
	return err == nil && len(nearestFirst) > 0 && nearestFirst[0] != s.datacenter
}

// renew ignores failures: a session that lapses is found out, and replaced, at the next lock.
func (s *Store) renew(ctx context.Context, id string) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(sessionTTL / 3):
		}
		_ = s.request(ctx, requestTimeout, sessionDenied, func(ctx context.Context) error {
			_, _, err := s.client.Session().Renew(id, writeOptions(ctx))
			return err
		})
	}
}

func (s *Store) forgetSession(id string) {
	if live := s.session.current.Load(); live != nil && live.id == id && s.session.current.CompareAndSwap(live, nil) {
		live.stopRenewing()
	}
}

// endSession ignores failure: the session then ends with its TTL.
func (s *Store) endSession() {
	live := s.session.current.Swap(nil)
	if live == nil {
		return
	}
	live.stopRenewing()
	_ = s.request(context.Background(), exitTimeout, sessionDenied, func(ctx context.Context) error {
		_, err := s.client.Session().Destroy(live.id, writeOptions(ctx))
		return err
	})
}
