package chaos

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-ipam/internal/testing/testenv"
)

func leaveAlone(*client) {}

// dropReply tries one write after another, until one has been committed.
func (s *strike) dropReply(meanwhile func(*client)) error {
	for committed := false; !committed; {
		err := s.ambush(func(c *client, txn testenv.Transaction, t *trap) testenv.Action {
			if txn.HeadSwap() == nil || !t.take() {
				return testenv.Pass()
			}
			return testenv.Action{DropReply: true, Delivered: func(status int) {
				committed = status == http.StatusOK
				meanwhile(c)
				t.result <- nil
			}}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// deliverLate fails a write at once, and delivers it just ahead of one of its client's next
// requests under the same lock. The second is the worst moment: the client has read that
// the write did not land, and nobody else has had a turn.
func (s *strike) deliverLate(meanwhile func(*client)) error {
	type sender struct {
		client *client
		lock   string
	}
	var (
		victim             atomic.Pointer[sender]
		requests           atomic.Int32
		release, delivered = make(chan struct{}), make(chan struct{})
		deliver            = sync.OnceFunc(func() { close(release) })
	)
	choices := []int32{1, 2, 2, 2, 3}
	ahead := choices[int(s.luck*float64(len(choices)))]
	return s.ambush(func(c *client, txn testenv.Transaction, t *trap) testenv.Action {
		if txn == nil {
			return testenv.Pass()
		}
		from := sender{c, txn[0].KV.Key}
		if txn.HeadSwap() != nil && victim.CompareAndSwap(nil, &from) {
			meanwhile(c)
			time.AfterFunc(time.Second, deliver) // the client may have no more to send
			return testenv.Action{FailEarly: true, HoldRequest: release, Delivered: func(int) {
				close(delivered)
				t.spring(func() error { return nil })
			}}
		}
		if held := victim.Load(); held != nil && *held == from && requests.Add(1) == ahead {
			deliver()
			return testenv.HoldRequest(delivered)
		}
		return testenv.Pass()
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
