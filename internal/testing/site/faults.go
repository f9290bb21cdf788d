package site

import (
	"net/http"
	"sync"
	"sync/atomic"
	"testing"

	"terraform-provider-ipam/internal/testing/testenv"
)

// OnFirstWrite lets fate decide about the next change to a pool, and passes all else.
func (s *Site) OnFirstWrite(fate func(testenv.Transaction) testenv.Action) {
	var struck atomic.Bool
	s.SetHook(func(r testenv.Request) testenv.Action {
		if txn := r.Transaction(); txn.HeadSwap() != nil && struck.CompareAndSwap(false, true) {
			return fate(txn)
		}
		return testenv.Pass()
	})
	s.T.Cleanup(func() {
		if !struck.Load() {
			s.T.Error("the fault never struck")
		}
	})
}

// HeldWrite is a write that the proxy keeps from Consul.
type HeldWrite struct {
	// Arrived gets the write's session.
	Arrived chan string

	release chan struct{}
	status  chan int
}

// HoldFirstWrite keeps the next change to a pool from Consul.
func (s *Site) HoldFirstWrite() *HeldWrite {
	w := &HeldWrite{Arrived: make(chan string, 1), release: make(chan struct{}), status: make(chan int, 1)}
	s.OnFirstWrite(func(txn testenv.Transaction) testenv.Action {
		w.Arrived <- txn[0].KV.Session
		return testenv.Action{HoldRequest: w.release, Delivered: func(status int) { w.status <- status }}
	})
	return w
}

// DeliverAndRequireRefusal lets the write through, and fails unless Consul rolls it back.
func (w *HeldWrite) DeliverAndRequireRefusal(t *testing.T) {
	t.Helper()
	close(w.release)
	if status := <-w.status; status != http.StatusConflict {
		t.Fatalf("Consul answered the stale write with status %d, want a conflict", status)
	}
}

// LoseFirstReply commits the next write and never answers it. The channel closes after the commit.
func (s *Site) LoseFirstReply() <-chan struct{} {
	committed := make(chan struct{})
	s.OnFirstWrite(func(testenv.Transaction) testenv.Action {
		return testenv.Action{Delivered: func(int) { close(committed) }, HoldReply: make(chan struct{})}
	})
	return committed
}

// Await waits for a fault to strike in a process that must not end first.
func Await[T any](t *testing.T, process *testenv.Process, struck <-chan T) {
	t.Helper()
	select {
	case <-struck:
	case <-process.Done():
		if len(struck) == 0 {
			t.Fatalf("the process ended before the fault: %v\n%s", process.Wait(), process.Stdout())
		}
	}
}

// Stalled is a command that waits for one of its requests to be delivered.
type Stalled struct {
	*testenv.Process
	Resume func()
}

// StallAt starts a command, and returns once the first request that matches is held back.
func (s *Site) StallAt(matches func(testenv.Request) bool, args ...string) Stalled {
	s.T.Helper()
	var seen atomic.Bool
	reached, release := make(chan struct{}), make(chan struct{})
	process := s.Via(func(r testenv.Request) testenv.Action {
		if !matches(r) || seen.Swap(true) {
			return testenv.Pass()
		}
		close(reached)
		return testenv.HoldRequest(release)
	}).Start(args...)
	select {
	case <-reached:
	case <-process.Done():
		s.T.Fatalf("%v ended before that request: %+v", args, Finish(process))
	}
	return Stalled{process, sync.OnceFunc(func() { close(release) })}
}
