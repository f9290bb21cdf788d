package witness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"terraform-provider-ipam/internal/store"

	"terraform-provider-ipam/internal/model"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	// interval is the least time between two announcements, and between two fetches.
	interval = time.Second
	// staleAfter is the age from which a writer waits for a new fetch.
	staleAfter = 3 * interval
	// retryAfter spares the writers a wait for an agent that fails.
	retryAfter = 30 * time.Second
	// An agent keeps few events, so a process that writes many pools must not push out all others.
	maxEventsAtOnce = 4
	marksPerEvent   = 6
)

// events keeps marks in Consul's user events, which the agents hold in memory.
type events struct {
	announcer store.Announcer
	name      string
	heard     *lru.Cache[string, model.Mark]

	mutex sync.Mutex
	// fetchedAt is when the last finished fetch began. fetching is closed when the one under way ends.
	fetchedAt time.Time
	fetching  chan struct{}
	// pending holds the marks to announce, by uid.
	pending map[string]model.Mark
	sender  sync.WaitGroup
	sending bool
	closing chan struct{}
	close   func()
}

func newEvents(announcer store.Announcer, keyPrefix string) *events {
	e := &events{announcer: announcer, name: "ipam-" + digest(keyPrefix), pending: map[string]model.Mark{}, closing: make(chan struct{})}
	e.heard, _ = lru.New[string, model.Mark](maxPools) // fails only for a size below 1
	e.close = sync.OnceFunc(func() {
		close(e.closing)
		e.sender.Wait()
	})
	return e
}

func (e *events) String() string { return "A Consul user event" }

// refresh starts a fetch if one is due. It returns a channel to wait on if what is known is stale.
func (e *events) refresh() <-chan struct{} {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	age := time.Since(e.fetchedAt)
	if age > interval && e.fetching == nil {
		e.fetching = make(chan struct{})
		go e.fetch()
	}
	if age > staleAfter {
		return e.fetching
	}
	return nil
}

const markLine = "%s %d %d\n"

func (e *events) fetch() {
	began := time.Now()
	payloads, err := e.announcer.Announcements(context.Background(), e.name)
	for line := range bytes.Lines(bytes.Join(payloads, nil)) {
		var mark model.Mark
		if _, err := fmt.Sscanf(string(line), markLine, &mark.UID, &mark.Epoch, &mark.Revision); err != nil {
			continue
		}
		if known, ok := e.heard.Get(mark.UID); !ok || known.Behind(mark) {
			e.heard.Add(mark.UID, mark)
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch {
	case err == nil:
		e.fetchedAt = began
	case time.Since(began) > interval:
		e.fetchedAt = began.Add(retryAfter)
	}
	close(e.fetching)
	e.fetching = nil
}

func (e *events) newest(ctx context.Context, uid string) model.Mark {
	if fetched := e.refresh(); fetched != nil {
		select {
		case <-fetched:
		case <-ctx.Done():
		}
	}
	mark, _ := e.heard.Get(digest(uid))
	mark.UID = uid
	return mark
}

func (e *events) keep(mark model.Mark, isWrite bool) {
	if !isWrite {
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.pending[mark.UID] = mark; !e.sending {
		e.sending = true
		e.sender.Go(e.send)
	}
}

// send announces what is pending at once, then after each interval and at the end.
func (e *events) send() {
	for isLast := false; ; {
		payloads := e.takePending(isLast)
		if len(payloads) == 0 {
			return
		}
		var sent sync.WaitGroup
		for _, payload := range payloads {
			sent.Go(func() { _ = e.announcer.Announce(context.Background(), e.name, payload) })
		}
		sent.Wait()
		if isLast {
			return
		}
		select {
		case <-time.After(interval):
		case <-e.closing:
			isLast = true
		}
	}
}

func (e *events) takePending(isLast bool) (payloads [][]byte) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	taken := 0
	for uid, mark := range e.pending {
		if taken == maxEventsAtOnce*marksPerEvent {
			break
		}
		if taken%marksPerEvent == 0 {
			payloads = append(payloads, nil)
		}
		payloads[len(payloads)-1] = fmt.Appendf(payloads[len(payloads)-1], markLine, digest(uid), mark.Epoch, mark.Revision)
		delete(e.pending, uid)
		taken++
	}
	e.sending = taken > 0 && !isLast
	return payloads
}

func (e *events) status(ctx context.Context) model.WitnessStatus {
	status := model.WitnessStatus{Name: "Consul user events"}
	err := e.announcer.CanAnnounce(ctx, e.name)
	if _, denied := errors.AsType[*store.DeniedError](err); denied {
		status.Off = `the token lacks the rule: event_prefix "ipam" { policy = "write" }`
	} else if err != nil {
		status.Off = err.Error()
	}
	return status
}
