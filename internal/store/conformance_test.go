package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/store"
	"terraform-provider-ipam/internal/store/bolt"
	"terraform-provider-ipam/internal/store/consul"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// subject opens any number of stores on the same data, as separate processes would.
type subject struct {
	*testing.T
	prefix string
	open   func() store.Store
}

func conform(t *testing.T, test func(s subject, first store.Store)) {
	t.Parallel()
	for _, name := range []string{"consul", "file"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			file := filepath.Join(t.TempDir(), "ipam.db")
			s := subject{T: t, prefix: testenv.KeyPrefix(t) + "/", open: func() (opened store.Store) {
				var err error
				if name == "file" {
					opened, err = bolt.Open(file)
				} else {
					opened, err = consul.Open(consul.Config{Address: testenv.SharedConsul(t).Address}, hclog.NewNullLogger())
				}
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(opened.Close)
				return opened
			}}
			test(s, s.open())
		})
	}
}

func (s subject) put(key, value string) store.Op {
	return store.Op{Verb: store.Put, Key: s.prefix + key, Value: []byte(value)}
}

func (s subject) commit(on store.Store, ops ...store.Op) map[string]store.Version {
	s.Helper()
	versions, err := on.Commit(s.Context(), s.prefix+"lock", ops)
	if err != nil {
		s.Fatal(err)
	}
	return versions
}

func (s subject) requireKeys(on store.Store, q store.Query, want ...string) store.Entries {
	s.Helper()
	entries, err := on.Read(s.Context(), q)
	for i := range want {
		want[i] = s.prefix + want[i]
	}
	if got := slices.Sorted(maps.Keys(entries)); err != nil || !slices.Equal(got, want) {
		s.Fatalf("read %v, %v; want %v", got, err, want)
	}
	return entries
}

func TestReadsMatchKeysExactly(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		p := s.prefix
		s.requireKeys(db, store.Query{Keys: []string{p + "a"}, Trees: []string{p + "t/"}})
		s.commit(db, s.put("a", "1"), s.put("a2", "2"), s.put("b2", ""), s.put("t/x", "3"), s.put("t2/x", "4"))
		s.requireKeys(db, store.Query{Keys: []string{p + "a", p + "b"}}, "a")
		s.requireKeys(db, store.Query{Optional: []string{p + "a", p + "b", p + "b2"}}, "a", "b2")
		s.requireKeys(db, store.Query{Trees: []string{p + "t/"}}, "t/x")
		s.commit(db, store.Op{Verb: store.DeleteTree, Key: p + "t/"}, store.Op{Verb: store.Delete, Key: p + "a"}, store.Op{Verb: store.Delete, Key: p + "none"})
		s.requireKeys(db, store.Query{Keys: []string{p + "a", p + "a2"}, Trees: []string{p + "t/", p + "t2/"}}, "a2", "t2/x")
	})
}

func TestAFailedGuardWritesNothing(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		head := s.prefix + "head"
		old := s.commit(db, store.Op{Verb: store.Swap, Key: head, Value: []byte("1")})[head]
		current := s.commit(db, store.Op{Verb: store.Swap, Key: head, Value: []byte("2"), Version: old})[head]
		for _, guard := range []store.Op{
			{Verb: store.Swap, Key: head, Value: []byte("3"), Version: old},
			{Verb: store.Swap, Key: head, Value: []byte("3")},
			{Verb: store.Swap, Key: head + "less", Value: []byte("3"), Version: current},
			{Verb: store.Check, Key: head, Version: old},
			{Verb: store.Check, Key: head},
			{Verb: store.Check, Key: head + "less", Version: current},
		} {
			if _, err := db.Commit(s.Context(), s.prefix+"lock", []store.Op{s.put("side", "effect"), guard}); !errors.Is(err, store.ErrConflict) {
				s.Fatalf("%+v gives %v", guard, err)
			}
		}
		entries := s.requireKeys(db, store.Query{Keys: []string{head, s.prefix + "side"}}, "head")
		if entries[head].Version != current {
			s.Fatalf("the commit gave version %d and the read %d", current, entries[head].Version)
		}
		s.commit(db, store.Op{Verb: store.Check, Key: head, Version: current}, store.Op{Verb: store.Check, Key: head + "less"}, s.put("side", "effect"))
	})
}

func TestTheLargestTransactionFitsAndScansInOrder(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		value := bytes.Repeat([]byte{0xff}, store.MaxBytes/store.MaxOperations)
		var ops []store.Op
		for i := range store.MaxOperations {
			ops = append(ops, s.put(fmt.Sprintf("t/%0400d", store.MaxOperations-i), string(value)))
		}
		s.commit(db, ops...)
		var keys []string
		err := db.Scan(s.Context(), s.prefix+"t/", func(e store.Entry) error {
			if bytes.Equal(e.Value, value) {
				keys = append(keys, e.Key)
			}
			return nil
		})
		if err != nil || len(keys) != len(ops) || !slices.IsSorted(keys) {
			s.Fatalf("scanned %d of %d keys: %v", len(keys), len(ops), err)
		}
		stop := errors.New("enough")
		if err := db.Scan(s.Context(), s.prefix+"t/", func(store.Entry) error { return stop }); !errors.Is(err, stop) {
			s.Fatalf("the visitor's error became %v", err)
		}
		if drift := time.Since(db.Now()).Abs(); drift > time.Minute || db.Now().Nanosecond() != 0 {
			s.Fatalf("the clock reads %s", db.Now())
		}
	})
}

func TestEachWayToReleaseALockLetsTheNextIn(t *testing.T) {
	conform(t, func(s subject, holder store.Store) {
		lock, q := s.prefix+"lock", store.Query{Optional: []string{s.prefix + "head"}}
		for _, end := range []func(store.Store){
			func(db store.Store) { s.commit(db, s.put("head", "1")) },
			func(db store.Store) { db.Unlock(s.Context(), lock) },
			store.Store.Close,
		} {
			if _, err := holder.Lock(s.Context(), lock, q); err != nil {
				s.Fatal(err)
			}
			next := s.open()
			brief, cancel := context.WithTimeout(s.Context(), 100*time.Millisecond)
			_, err := next.Lock(brief, lock, q)
			if cancel(); !errors.Is(err, context.DeadlineExceeded) {
				s.Fatalf("a held lock gives %v", err)
			}
			end(holder)
			time.Sleep(5 * time.Millisecond) // outlasts the lock delay of a destroyed Consul session
			// A commit does not wait or break a lock, so it shows that this one is free.
			s.commit(next, s.put("head", "2"))
		}
	})
}

func TestConcurrentIncrementsAreNeverLost(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		const processes, each = 6, 15
		lock, counter := s.prefix+"lock", s.prefix+"counter"
		var running sync.WaitGroup
		for range processes {
			own := s.open()
			running.Go(func() {
				for done := 0; done < each; {
					entries, err := own.Lock(s.Context(), lock, store.Query{Keys: []string{counter}})
					if err == nil {
						n, _ := strconv.Atoi(string(entries[counter].Value))
						_, err = own.Commit(s.Context(), lock, []store.Op{{Verb: store.Swap, Key: counter, Value: []byte(strconv.Itoa(n + 1)), Version: entries[counter].Version}})
					}
					if err == nil {
						done++
					} else if !errors.Is(err, store.ErrConflict) {
						s.Error(err)
						return
					}
				}
			})
		}
		running.Wait()
		if got := string(s.requireKeys(db, store.Query{Keys: []string{counter}}, "counter")[counter].Value); got != strconv.Itoa(processes*each) {
			s.Fatalf("the counter is at %s", got)
		}
	})
}
