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
	"terraform-provider-ipam/internal/witness"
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
	// Via and Actor are what the history says of this process's writes.
	Via   model.Maker
	Actor string
	// Clock is this machine's. The default is time.Now.
	Clock func() time.Time
	// NoWitnesses lets a store go back in time unnoticed.
	NoWitnesses bool
}

// Ledger is the pools and claims under one key prefix. It is safe for concurrent use.
type Ledger struct {
	store     store.Store
	keys      keyspace
	timeout   time.Duration
	log       hclog.Logger
	via       model.Maker
	actor     string
	clock     func() time.Time
	witnesses *witness.Panel

	books *lru.Cache[string, *book]
	pages occupancy.Cache
	// known is the last catalog seen. A write that depends on it checks its version.
	known     atomic.Pointer[Catalog]
	vacancies vacancies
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
	l := &Ledger{
		via: cmp.Or(options.Via, model.MadeByCommand), actor: options.Actor, clock: options.Clock,
		store: backend, keys: keyspace(prefix + "/"), books: books,
		timeout: cmp.Or(options.Timeout, DefaultTimeout), log: cmp.Or(options.Log, hclog.NewNullLogger()),
		catalogReads: semaphore.NewWeighted(1), poolEdits: semaphore.NewWeighted(1),
	}
	l.vacancies.reads = semaphore.NewWeighted(1)
	if l.clock == nil {
		l.clock = time.Now
	}
	if !options.NoWitnesses {
		l.witnesses = witness.NewPanel(backend, prefix)
	}
	return l, err
}

// Close waits for the writes under way, and then ends the process's session.
func (l *Ledger) Close() {
	l.writers.Lock()
	defer l.writers.Unlock()
	var closing sync.WaitGroup
	closing.Go(l.witnesses.Close)
	l.store.Close()
	closing.Wait()
}

// Clock is the time, in whole seconds. It is valid once a call has reached the store.
func (l *Ledger) Clock() model.Clock {
	return model.Clock{Store: l.store.Now(), Runner: l.clock().Truncate(time.Second).UTC()}
}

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
