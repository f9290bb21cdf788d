package chaos

import (
	"errors"
	"sync/atomic"
	"time"

	"terraform-provider-ipam/internal/testing/testenv"
)

// stallLimit is far longer than any outage of a run.
const stallLimit = 2 * time.Minute

// trap lets the first of many requests set off a fault.
type trap struct {
	sprung atomic.Bool
	result chan error
}

// take reports whether the caller is the first. That one must send to result.
func (t *trap) take() bool { return t.sprung.CompareAndSwap(false, true) }

func (t *trap) spring(do func() error) {
	if t.take() {
		t.result <- do()
	}
}

// ambush shows aim the transactions of every client, until one of them has sprung the trap.
func (s *strike) ambush(aim func(*client, testenv.Transaction, *trap) testenv.Action) error {
	t := &trap{result: make(chan error, 1)}
	for _, c := range s.clients {
		c.proxy.SetHook(func(r testenv.Request) testenv.Action {
			if t.sprung.Load() {
				return testenv.Pass()
			}
			return aim(c, r.Transaction(), t)
		})
		defer c.proxy.SetHook(c.usualHook)
	}
	select {
	case err := <-t.result:
		return err
	case <-s.ctx.Done():
		return s.ctx.Err()
	case <-time.After(stallLimit):
		return errors.New("the clients have stopped making progress")
	}
}
