package store_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"terraform-provider-ipam/internal/store"
)

// changed waits for a version other than after, and gives up well before Wait would time out.
func (s subject) changed(on store.Store, after store.Version) store.Version {
	ctx, cancel := context.WithTimeout(s.Context(), store.MaxWait*3/4)
	defer cancel()
	version, err := on.Wait(ctx, s.prefix, after)
	if err != nil || version == 0 || version == after {
		s.Errorf("waiting after %d gives %d, %v", after, version, err)
	}
	return version
}

func TestWaitWakesForEachKindOfChange(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		writer := s.open()
		s.changed(db, 0)
		s.commit(writer, s.put("keep", "1"))
		version := s.changed(db, 0)
		for _, op := range []store.Op{
			s.put("a/b/c", "1"), s.put("a/b/c", "2"), {Verb: store.Delete, Key: s.prefix + "a/b/c"},
			s.put("a/b/d", "1"), {Verb: store.DeleteTree, Key: s.prefix + "a/"},
		} {
			brief, cancel := context.WithTimeout(s.Context(), 150*time.Millisecond)
			_, err := db.Wait(brief, s.prefix, version)
			if cancel(); !errors.Is(err, context.DeadlineExceeded) {
				s.Fatalf("with no change, Wait gives %v", err)
			}
			var waiting sync.WaitGroup
			waiting.Go(func() { s.changed(db, version) })
			time.Sleep(20 * time.Millisecond)
			// With no lock, since writing the lock's key would wake the waiter by itself.
			_, err = writer.Commit(s.Context(), "", []store.Op{op})
			if waiting.Wait(); err != nil {
				s.Fatal(err)
			}
			version = s.changed(db, version)
		}
	})
}

func TestWaitNoticesAVersionThatWentDown(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		s.commit(db, s.put("a", "1"))
		s.changed(db, s.changed(db, 0)+1_000_000)
	})
}

func TestManyWaitersLeaveRoomForAWrite(t *testing.T) {
	conform(t, func(s subject, db store.Store) {
		s.commit(db, s.put("a", "1"))
		version := s.changed(db, 0)
		var waiting sync.WaitGroup
		defer waiting.Wait()
		for range 50 {
			waiting.Go(func() { s.changed(db, version) })
		}
		time.Sleep(300 * time.Millisecond)
		s.commit(db, s.put("a", "2"))
	})
}
