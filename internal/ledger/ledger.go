package ledger

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

const (
	// DefaultTimeout is how long one call keeps trying.
	DefaultTimeout = 2 * time.Minute
	// maxOpenBooks bounds the pools whose state a process remembers.
	maxOpenBooks = 1024
)

// Options adjust a Ledger. The zero value of each field is its default.
type Options struct {
	KeyPrefix string
	// Timeout is how long one call keeps trying.
	Timeout time.Duration
	Log     hclog.Logger
}

// Ledger is the pools and claims under one key prefix. It is safe for concurrent use.
type Ledger struct {
	store   store.Store
	keys    keyspace
	timeout time.Duration
	log     hclog.Logger

	books *lru.Cache[string, *book]
	pages occupancy.Cache
	// known is the last catalog seen. A write that depends on it checks its version.
	known atomic.Pointer[Catalog]
	// catalogReads and poolEdits each let one caller through at a time.
	catalogReads, poolEdits *semaphore.Weighted
	// writers is read-locked by each running writer.
	writers sync.RWMutex
}

// New returns the ledger in a store, which it owns from here on.
func New(backend store.Store, options Options) (*Ledger, error) {
	prefix, err := model.CleanKeyPrefix(options.KeyPrefix)
	if err != nil {
		return nil, err
	}
	books, err := lru.New[string, *book](maxOpenBooks)
	return &Ledger{
		store: backend, keys: keyspace(prefix + "/"), books: books,
		timeout: cmp.Or(options.Timeout, DefaultTimeout), log: cmp.Or(options.Log, hclog.NewNullLogger()),
		catalogReads: semaphore.NewWeighted(1), poolEdits: semaphore.NewWeighted(1),
	}, err
}

// Close waits for the writes under way, and then ends the process's session.
func (l *Ledger) Close() {
	l.writers.Lock()
	defer l.writers.Unlock()
	l.store.Close()
}

// Now is the store's clock. It is valid once a call has reached the store.
func (l *Ledger) Now() time.Time { return l.store.Now() }

// String names the store and the key prefix, for messages.
func (l *Ledger) String() string {
	return fmt.Sprintf("%s (key prefix %q)", l.store, strings.TrimSuffix(string(l.keys), "/"))
}

// Wait blocks until something may have changed since it returned after, or for about 20 s,
// and returns the version to pass next. For 0 it returns at once: call it before the first read.
func (l *Ledger) Wait(ctx context.Context, after store.Version) (store.Version, error) {
	version, err := l.store.Wait(ctx, string(l.keys), after)
	return version, l.explain(err, nil)
}
