// Package bolt keeps pools in one file, which the processes of one machine share.
package bolt

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
	"golang.org/x/sync/semaphore"
)

// Store implements store.Store. bbolt locks its file for as long as it is open, so the
// file is open only during a call or while a lock is held, and that one lock stands for all.
type Store struct {
	// Clock is time.Now, unless it is set before the first call.
	Clock func() time.Time

	path string
	// mutex guards the fields below. It is a semaphore so that the wait can be cancelled.
	mutex *semaphore.Weighted
	db    *bbolt.DB
	locks map[string]struct{}
	// inVisitor is set while a scan runs its caller's code, whose panics say nothing about the file.
	inVisitor bool
}

// Open prepares a store. The file is made by the first write.
func Open(path string) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return &Store{Clock: time.Now, path: absolute, mutex: semaphore.NewWeighted(1), locks: map[string]struct{}{}}, nil
}

// Now is the machine's clock, which all users of the file share.
func (s *Store) Now() time.Time { return s.Clock().Truncate(time.Second).UTC() }

// Place is the absolute path.
func (s *Store) Place() string { return s.path }

func (s *Store) String() string { return "file " + s.path }

// Unlock releases the lock.
func (s *Store) Unlock(_ context.Context, lock string) {
	_ = s.mutex.Acquire(context.Background(), 1) // cannot fail
	defer s.leave()
	delete(s.locks, lock)
}

// Close releases every lock.
func (s *Store) Close() {
	_ = s.mutex.Acquire(context.Background(), 1) // cannot fail
	defer s.leave()
	clear(s.locks)
}

// use runs work with the file open. A reader of a file that does not exist yet gets nil.
func (s *Store) use(ctx context.Context, writable bool, work func(*bbolt.DB) error) (err error) {
	if err := s.mutex.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.leave()
	// bbolt trusts its memory map, so a cut or overwritten file shows as a fault or a panic.
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if s.inVisitor {
			s.inVisitor = false
			return
		}
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the file is damaged, so restore it from a backup: %v", fault)
		}
	}()
	if s.db == nil {
		if s.db, err = s.open(ctx, writable); err != nil {
			return err
		}
	}
	return work(s.db)
}

// leave closes the file unless a lock is held, and releases the mutex.
func (s *Store) leave() {
	if s.db != nil && len(s.locks) == 0 {
		_ = s.db.Close() // every commit is already on disk
		s.db = nil
	}
	s.mutex.Release(1)
}

func (s *Store) open(ctx context.Context, writable bool) (*bbolt.DB, error) {
	if !writable {
		if info, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) || (err == nil && info.Size() == 0) {
			return nil, nil
		}
	}
	for {
		// bbolt's own wait cannot be cancelled and sleeps 50 ms at a time, so it gets one try.
		db, err := bbolt.Open(s.path, 0o666, &bbolt.Options{ReadOnly: !writable, Timeout: time.Nanosecond})
		if errors.Is(err, bolterrors.ErrInvalid) {
			return nil, errors.New("it is not an ipam store: name another file, or restore this one from a backup")
		}
		if !errors.Is(err, bolterrors.ErrTimeout) {
			return db, err
		}
		select {
		case <-time.After(time.Millisecond + rand.N(2*time.Millisecond)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
