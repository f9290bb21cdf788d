package chaos

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/testenv"
)

// onceApplied runs do when Consul has applied the first transaction in which pick finds
// an operation, before its client hears of it.
func (s *strike) onceApplied(pick func(testenv.Transaction) *api.KVTxnOp, do func(*client, *api.KVTxnOp) error) error {
	return s.ambush(func(c *client, txn testenv.Transaction, t *trap) testenv.Action {
		op := pick(txn)
		if op == nil {
			return testenv.Pass()
		}
		return testenv.Action{Delivered: func(status int) {
			if status == http.StatusOK {
				t.spring(func() error { return do(c, op) })
			}
		}}
	})
}

// busyTurn picks a turn in a pool that every client wants, so that others are sure to wait.
func busyTurn(txn testenv.Transaction) *api.KVTxnOp {
	if lock := txn.Turn(); lock != nil && strings.HasSuffix(lock.Key, "/"+poolEast+"/lock") {
		return lock
	}
	return nil
}

func (s *strike) killHolder() error {
	var (
		head   string
		killed time.Time
	)
	err := s.onceApplied(busyTurn, func(c *client, lock *api.KVTxnOp) error {
		head, killed = strings.TrimSuffix(lock.Key, "lock")+"head", time.Now()
		return c.replace()
	})
	if err != nil {
		return err
	}
	_, err = s.timeToNextWrite(head)
	s.report.KilledHolderDelays = append(s.report.KilledHolderDelays, time.Since(killed))
	return err
}

// pauseHolder wakes the holder when its lock has been broken and what it read is out of date.
func (s *strike) pauseHolder() error {
	var (
		head   string
		holder *testenv.Process
	)
	err := s.onceApplied(busyTurn, func(c *client, lock *api.KVTxnOp) error {
		head, holder = strings.TrimSuffix(lock.Key, "lock")+"head", c.life.Load().process
		return holder.Signal(syscall.SIGSTOP)
	})
	if err != nil {
		return err
	}
	_, err = s.timeToNextWrite(head)
	return errors.Join(err, holder.Signal(syscall.SIGCONT))
}

func (s *strike) killCommitter() error {
	return s.onceApplied(testenv.Transaction.HeadSwap, func(c *client, _ *api.KVTxnOp) error { return c.replace() })
}

func (s *strike) destroySession() error {
	return s.onceApplied(testenv.Transaction.Turn, func(_ *client, lock *api.KVTxnOp) (err error) {
		for range 20 {
			if _, err = s.cluster.Agents[0].Client().Session().Destroy(lock.Session, nil); err == nil {
				break
			}
			time.Sleep(time.Second) // a starved server can call an election at any time
		}
		return err
	})
}

// dropReply tries one write after another, until one has been committed.
func (s *strike) dropReply() error {
	for committed := false; !committed; {
		err := s.ambush(func(_ *client, txn testenv.Transaction, t *trap) testenv.Action {
			if txn.HeadSwap() == nil || !t.take() {
				return testenv.Pass()
			}
			return testenv.Action{DropReply: true, Delivered: func(status int) {
				committed = status == http.StatusOK
				t.result <- nil
			}}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deliverLate fails a write at once, and delivers it while its client retries or after.
func (s *strike) deliverLate() error {
	// Most delays are short, since the gap between the retry's read and its write is.
	delay := time.Duration(s.luck * s.luck * s.luck * float64(500*time.Millisecond))
	return s.ambush(func(_ *client, txn testenv.Transaction, t *trap) testenv.Action {
		if txn.HeadSwap() == nil || !t.take() {
			return testenv.Pass()
		}
		return testenv.Action{FailEarly: true, HoldRequest: testenv.After(delay), Delivered: func(int) { t.result <- nil }}
	})
}

// rateLimit refuses the next transactions of all clients, as Consul 1.15 and later do under load.
func (s *strike) rateLimit(status int) error {
	var left atomic.Int32
	left.Store(int32(5 + 40*s.luck))
	return s.ambush(func(_ *client, txn testenv.Transaction, t *trap) testenv.Action {
		if txn == nil {
			return testenv.Pass()
		}
		if left.Add(-1) == 0 {
			t.spring(func() error { return nil })
		}
		return testenv.Answer(status, "rate limit exceeded, try again later")
	})
}
