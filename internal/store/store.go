// Package store is the small transactional interface that pools are kept behind.
package store

import (
	"context"
	"time"
)

// The most that one request may carry. These are Consul's limits; every store is held to
// them, so that what works on one works on all.
const (
	// MaxOperations counts keys, trees, checks and writes. Two more are kept for the lock.
	MaxOperations = 62
	// MaxBytes counts the values of a transaction.
	MaxBytes = 350 << 10
)

// MaxWait is about the longest that Wait blocks. Consul's HTTP timeouts begin at 30 s.
const MaxWait = 20 * time.Second

// Version identifies a key's value. It changes when the value does, and is 0 for a missing key.
type Version uint64

// Entry is a key with its value.
type Entry struct {
	Key     string
	Value   []byte
	Version Version
}

// Entries holds the keys that a read found.
type Entries map[string]Entry

// Query names what to read. Missing keys are left out of the answer.
type Query struct {
	// Keys probably exist. One that exists but may not be read is an error.
	Keys []string
	// Optional keys cost nothing extra when they are missing, but one that may not be read
	// looks missing. Use them where a write or a checksum backs the answer.
	Optional []string
	// Trees are prefixes, each ending in a slash.
	Trees []string
}

// Len is the number of operations that the query takes.
func (q Query) Len() int { return len(q.Keys) + len(q.Optional) + len(q.Trees) }

// Verb is what an Op does.
type Verb int

// The verbs. Check and Swap fail the transaction unless the key has the Op's Version.
const (
	Check Verb = iota
	Swap
	Put
	Delete
	DeleteTree
)

// Op is one step of a transaction.
type Op struct {
	Verb    Verb
	Key     string
	Value   []byte
	Version Version
}

// Store is a linearizable key-value store with transactions and advisory locks.
//
// A lock only spares writers conflicts. It can be lost or broken at any moment, so safety must come
// from Check and Swap. All callers of one Store share its locks. It is safe for concurrent use.
type Store interface {
	// Read answers from one moment between its call and its return.
	Read(ctx context.Context, q Query) (Entries, error)
	// Scan visits, in key order and from one moment, a tree too large to hold in memory.
	// The visitor must not call the store.
	Scan(ctx context.Context, tree string, visit func(Entry) error) error
	// Folders returns the names of the trees directly below a tree.
	Folders(ctx context.Context, tree string) ([]string, error)
	// Wait blocks until something under the tree may have changed since it returned after, or
	// for MaxWait, and returns the version to pass next. For after == 0 it returns at once.
	// Call it before the read whose answer it is to watch. Versions can go down.
	Wait(ctx context.Context, tree string, after Version) (Version, error)
	// Lock waits for the lock and reads under it. Commit or Unlock releases it.
	Lock(ctx context.Context, lock string, q Query) (Entries, error)
	// Commit applies all the ops or none, under the lock if one is named, and releases it.
	// It returns the new versions of the swapped keys. After an error the ops may still
	// have been applied, or be applied later, unless NothingWritten says otherwise.
	Commit(ctx context.Context, lock string, ops []Op) (map[string]Version, error)
	// Unlock releases the lock without a write. It does nothing if the lock is not held.
	Unlock(ctx context.Context, lock string)
	// Now is the store's own clock, in whole seconds. It is valid after the first answer.
	Now() time.Time
	// Place identifies the store from one run to the next, without its secrets.
	Place() string
	// String names the store for messages, without its secrets.
	String() string
	// Close gives up every lock.
	Close()
}

// Announcer is a Store that can also spread short messages which a restore does not undo.
// They are kept in memory and can be lost. Each method makes one quick request and no retry.
type Announcer interface {
	// Announce sends a message of up to 400 bytes, with its name.
	Announce(ctx context.Context, name string, payload []byte) error
	// Announcements returns the messages of that name, oldest first; none if they may not be read.
	Announcements(ctx context.Context, name string) ([][]byte, error)
	// CanAnnounce tells whether Announce would be allowed, and sends no message.
	CanAnnounce(ctx context.Context, name string) error
}
