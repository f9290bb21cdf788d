package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// clockInterval is how often a refusal is tried again while the store stays the same: the
// end of a reuse delay, a lease or a retention writes nothing that could wake a watch.
const clockInterval = 20 * time.Second

// waitlist holds the claims that the store refused. Claims that would get the same answer
// stand in one line, and a change of the store wakes only its first. Each that leaves wakes
// two more. So a full pool costs one attempt for each change, however many wait, and a new
// range still drains the line at once.
type waitlist struct {
	wake func(client.ObjectKey)

	mu      sync.Mutex
	retries uint64
	lines   map[string][]*waiter
	waiters map[client.ObjectKey]*waiter
}

type waiter struct {
	key     client.ObjectKey
	line    string
	isAwake bool
}

func newWaitlist(wake func(client.ObjectKey)) *waitlist {
	return &waitlist{wake: wake, lines: map[string][]*waiter{}, waiters: map[client.ObjectKey]*waiter{}}
}

func (l *waitlist) Start(ctx context.Context) error {
	for sleep(ctx, clockInterval) {
		l.retry()
	}
	return nil
}

// retry wakes the first of each line.
func (l *waitlist) retry() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.retries++
	for _, line := range l.lines {
		l.rouse(line[0])
	}
}

// ticket is taken before an attempt, so that join notices a change during it.
func (l *waitlist) ticket() uint64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.retries
}

// join keeps the place of a claim that already stands in the line.
func (l *waitlist) join(key client.ObjectKey, line string, ticket uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.waiters[key]
	if w == nil || w.line != line {
		l.remove(key)
		w = &waiter{key: key, line: line}
		l.waiters[key], l.lines[line] = w, append(l.lines[line], w)
		waitingClaims.Set(float64(len(l.waiters)))
	}
	w.isAwake = false
	if ticket != l.retries && l.lines[line][0] == w {
		l.rouse(w)
	}
}

func (l *waitlist) leave(key client.ObjectKey) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.remove(key)
}

func (l *waitlist) remove(key client.ObjectKey) {
	w := l.waiters[key]
	if w == nil {
		return
	}
	delete(l.waiters, key)
	waitingClaims.Set(float64(len(l.waiters)))
	rest := slices.DeleteFunc(l.lines[w.line], func(other *waiter) bool { return other == w })
	if l.lines[w.line] = rest; len(rest) == 0 {
		delete(l.lines, w.line)
		return
	}
	// The new first may be in an attempt that began before the last change.
	l.rouse(rest[0])
	for range 2 {
		if i := slices.IndexFunc(rest, func(w *waiter) bool { return !w.isAwake }); i >= 0 {
			l.rouse(rest[i])
		}
	}
}

func (l *waitlist) rouse(w *waiter) {
	w.isAwake = true
	l.wake(w.key)
}
