// Package ipam holds the use cases, once for every face: claim, update, release, renew,
// reconcile, edit a pool, back up and recover.
package ipam

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/singleflight"

	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/store"
)

// Options adjust a Service.
type Options = ledger.Options

// Service hands out addresses from the pools of one store. It is safe for concurrent use.
type Service struct {
	ledger  *ledger.Ledger
	timeout time.Duration
	// scans lets calls that find one pool full share the scan for their message.
	scans singleflight.Group
}

// New returns a service on the store, which it owns from here on.
func New(backend store.Store, options Options) (*Service, error) {
	l, err := ledger.New(backend, options)
	if err != nil {
		return nil, err
	}
	return &Service{ledger: l, timeout: cmp.Or(options.Timeout, ledger.DefaultTimeout)}, nil
}

// Close waits for the writes under way, and ends the process's session.
func (s *Service) Close() { s.ledger.Close() }

// Now is the earlier of the store's clock and this machine's. It is valid once a call has reached the store.
func (s *Service) Now() time.Time { return s.ledger.Clock().Earlier() }

// Store names the store and the key prefix, for messages.
func (s *Service) Store() string { return s.ledger.String() }

// Wait blocks until the store may have changed: see ledger.Ledger.Wait.
func (s *Service) Wait(ctx context.Context, after store.Version) (store.Version, error) {
	return s.ledger.Wait(ctx, after)
}
