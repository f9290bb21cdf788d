package consul

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/store"
)

const (
	// requestTimeout outlasts the 7 s for which Consul holds a request while it has no leader.
	requestTimeout = 10 * time.Second
	// firstAnswerWithin is how long an address that has never answered is tried.
	firstAnswerWithin = 3 * time.Second
	// unreachableFor spares the other resources of a run the same wait.
	unreachableFor = 15 * time.Second
)

// contact tells an outage, which is waited out, from a wrong address, which is not.
type contact struct {
	answered atomic.Bool

	mutex       sync.Mutex
	firstTried  time.Time
	unreachable error
}

// verdict returns an error once an address has gone without its first answer for too long.
func (c *contact) verdict(cause error) error {
	if c.answered.Load() {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cause == nil && time.Since(c.firstTried) > unreachableFor {
		c.firstTried, c.unreachable = time.Now(), nil
	}
	if cause != nil && time.Since(c.firstTried) >= firstAnswerWithin {
		// Not wrapped, since the verdict must not pass for a failure that is worth a retry.
		c.unreachable = errors.New("it has never answered: " + cause.Error())
	}
	return c.unreachable
}

// request runs one API call under a time limit, and sorts its failure into the errors of
// package store. A refusal by ACLs becomes denied.
func (s *Store) request(ctx context.Context, limit time.Duration, denied store.DeniedError, call func(context.Context) error) error {
	if err := s.contact.verdict(nil); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if !s.contact.answered.Load() {
		defer time.AfterFunc(firstAnswerWithin/3, func() { s.probe(limited, cancel) }).Stop()
	}
	err := call(limited)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		err = errors.New("no answer in time")
	}
	err = classify(err, denied)
	s.log.Debug("request failed", "error", err)
	if store.IsTransient(err) {
		if verdict := s.contact.verdict(err); verdict != nil {
			return verdict
		}
	}
	return err
}

// probe asks for something that an agent refuses by itself, with no leader. If even that
// gets no answer, the slow first request is given up.
func (s *Store) probe(ctx context.Context, giveUp func()) {
	ctx, cancel := context.WithTimeout(ctx, firstAnswerWithin)
	defer cancel()
	_, _, _ = s.client.KV().Get("", queryOptions(ctx))
	if !s.contact.answered.Load() {
		giveUp()
	}
}

func classify(err error, denied store.DeniedError) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	if errors.Is(err, errFiltered) {
		return &store.DeniedError{Right: store.ReadKey, Key: denied.Key}
	}
	if status, ok := errors.AsType[*statusError](err); ok {
		switch {
		case strings.Contains(status.text, "ACL not found"):
			return &store.DeniedError{Right: store.ValidToken}
		case status.code == http.StatusForbidden || isDenial(status.text):
			return &denied
		case status.code == http.StatusTooManyRequests:
			return &store.UnavailableError{Cause: err, NotSent: true}
		case status.code < 500 || strings.Contains(status.text, "No path to datacenter"):
			return err
		}
	}
	if _, ok := errors.AsType[*json.SyntaxError](err); ok {
		return errNotConsul
	}
	network, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	if untrusted || notTLS || errors.Is(err, errNotConsul) || (network != nil && network.Op == "remote error") {
		return err
	}
	return &store.UnavailableError{Cause: err, NotSent: network != nil && network.Op == "dial"}
}

func isDenial(text string) bool { return strings.Contains(text, "Permission denied") }

// queryOptions asks for a consistent read: any other can miss a key just after a restart.
func queryOptions(ctx context.Context) *api.QueryOptions {
	return (&api.QueryOptions{RequireConsistent: true}).WithContext(ctx)
}

func writeOptions(ctx context.Context) *api.WriteOptions {
	return (&api.WriteOptions{}).WithContext(ctx)
}
