package consul

import (
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// firstPatience is how long a lock may stand still before it is broken. Breaking is
	// safe, because its holder's write is guarded by a check-and-set.
	firstPatience = 3 * time.Second
	// maxPatience also keeps blocking queries under Consul's HTTP timeouts.
	maxPatience = 24 * time.Second
	// maxRest bounds how long a process stands back after its turn.
	maxRest = time.Second
)

// turns is what a Store has learned from its waits for each lock.
//
// Consul has no queue: a release wakes every waiter, and each lost race is a Raft write.
// So after its turn a process rests for most of the time that its last turns were apart.
// Few then compete at a time, and those that have waited longest are among them.
type turns struct {
	mutex sync.Mutex
	locks map[string]turn
}

type turn struct {
	// breaks counts the locks broken since the last turn that ran to its end.
	breaks int
	rest   time.Duration
	ended  time.Time
}

func (t *turns) update(lock string, change func(*turn)) turn {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.locks == nil {
		t.locks = map[string]turn{}
	}
	own := t.locks[lock]
	change(&own)
	t.locks[lock] = own
	return own
}

func (t *turns) get(lock string) turn { return t.update(lock, func(*turn) {}) }

// patience doubles with each break, so that slow writers do not break each other for ever.
func (t turn) patience() time.Duration { return min(firstPatience<<min(t.breaks, 8), maxPatience) }

// restLeft varies, so that processes do not fall into step.
func (t turn) restLeft() time.Duration {
	return time.Until(t.ended.Add(t.rest*7/8 + rand.N(t.rest/4+1)))
}

func (t *turns) broke(lock string) { t.update(lock, func(own *turn) { own.breaks++ }) }

// won records how long the lock was waited for after the rest: 0 if it was free.
func (t *turns) won(lock string, waited time.Duration) {
	t.update(lock, func(own *turn) {
		if waited == 0 {
			own.rest = own.rest * 3 / 4
			return
		}
		own.rest = min((own.rest+waited)*7/8, maxRest)
	})
}

func (t *turns) end(lock string) {
	t.update(lock, func(own *turn) { own.breaks, own.ended = 0, time.Now() })
}
