package consul

import (
	"math/rand/v2"
	"time"
)

const (
	// firstBreakAfter is how long a lock may stand still before it is broken. Breaking is
	// safe, because its holder's write is guarded by a check-and-set.
	firstBreakAfter = 3 * time.Second
	// maxBreakAfter also keeps blocking queries under Consul's HTTP timeouts.
	maxBreakAfter = 24 * time.Second
	maxBackoff    = time.Second
)

// pacing is what a Store has learned from its waits for one lock.
//
// Consul has no queue: a release wakes every waiter, and each lost race is a Raft write.
// So after a release a process backs off for most of the time between its last acquisitions.
// Few then compete at a time, and those that have waited longest are among them.
type pacing struct {
	// breaks counts the locks broken since this process last released the lock.
	breaks     int
	backoff    time.Duration
	releasedAt time.Time
}

// breakAfter doubles with each break, so that slow writers do not break each other for ever.
func (p pacing) breakAfter() time.Duration {
	return min(firstBreakAfter<<min(p.breaks, 8), maxBreakAfter)
}

// backoffLeft varies, so that processes do not fall into step.
func (p pacing) backoffLeft() time.Duration {
	return time.Until(p.releasedAt.Add(p.backoff*7/8 + rand.N(p.backoff/4+1)))
}

func (p *pacing) broke() { p.breaks++ }

// acquired records how long the lock was waited for after the backoff: 0 if it was free.
func (p *pacing) acquired(waited time.Duration) {
	if waited == 0 {
		p.backoff = p.backoff * 3 / 4
		return
	}
	p.backoff = min((p.backoff+waited)*7/8, maxBackoff)
}

func (p *pacing) released() { p.breaks, p.releasedAt = 0, time.Now() }
