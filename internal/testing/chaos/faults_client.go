package chaos

import (
	"errors"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/testing/testenv"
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
	return s.onceApplied(testenv.Transaction.Turn, func(_ *client, lock *api.KVTxnOp) error {
		return persist(func() error {
			_, err := s.cluster.Agents[0].Client().Session().Destroy(lock.Session, nil)
			return err
		})
	})
}
