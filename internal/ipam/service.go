// Package ipam holds every rule about pools, claims and leases, once, for the provider and
// the command alike.
package ipam

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/singleflight"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// DefaultTimeout is how long one operation keeps trying.
const DefaultTimeout = 2 * time.Minute

// Options adjust a Service. The zero value of each field is its default.
type Options struct {
	KeyPrefix string
	// Timeout is how long one operation keeps trying.
	Timeout time.Duration
	Log     hclog.Logger
}

// Service hands out addresses from the pools of one store.
//
// Each change to a pool is one transaction, guarded by a check-and-set on the pool's head,
// so no address is ever in two claims, whichever process stalls or dies. Each answer, a
// refusal too, was true at some moment during the call. It is safe for concurrent use, and
// concurrent calls on one pool share transactions.
type Service struct {
	store   store.Store
	keys    keyspace
	timeout time.Duration
	log     hclog.Logger

	ledgers sync.Map // pool name → *ledger
	// known is the last catalog seen. A write that depends on it checks its version.
	known atomic.Pointer[catalog]
	// catalogReads and poolEdits each let one caller through at a time.
	catalogReads, poolEdits gate
	// unwritable holds the pools in which the token turned out to have no write rights.
	unwritable sync.Map
	censuses   singleflight.Group
}

// New returns a service on the store, which it owns from here on.
func New(backend store.Store, options Options) (*Service, error) {
	prefix, err := model.CleanKeyPrefix(options.KeyPrefix)
	if err != nil {
		return nil, err
	}
	return &Service{
		store:        backend,
		keys:         keyspace(prefix + "/"),
		timeout:      cmp.Or(options.Timeout, DefaultTimeout),
		log:          cmp.Or(options.Log, hclog.NewNullLogger()),
		catalogReads: make(gate, 1),
		poolEdits:    make(gate, 1),
	}, nil
}

// Close ends the process's session and with it any lock.
func (s *Service) Close() { s.store.Close() }

// Now is the store's clock. It is valid once a call has reached the store.
func (s *Service) Now() time.Time { return s.store.Now() }

// Store names the store and the key prefix, for messages.
func (s *Service) Store() string {
	return s.store.String() + ` (key prefix "` + string(s.keys[:len(s.keys)-1]) + `")`
}

// gate is a mutex that can be waited for under a context.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g gate) leave() { <-g }
