package ipam

import (
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-ipam/internal/store"
)

const (
	// maxBatch is about as many claims as one transaction holds.
	maxBatch = 28
	// maxLinger bounds the wait for callers that were just answered to come back.
	maxLinger = 25 * time.Millisecond
	// turnLength is how long a process that has waited for the lock may go on writing.
	// Handing the lock over costs more than a transaction does.
	turnLength = 16 * time.Millisecond
)

// operation is one caller's change to a pool.
type operation struct {
	// apply makes the change. It may run many times, and only the last run counts. It must
	// change nothing when it finds that an earlier run was committed, unless rewrites is set.
	apply func(*draft) error
	// rewrites marks a change that cannot tell whether an earlier run was committed. Once
	// in doubt it is carried through, even for a caller that has given up.
	rewrites bool
	// reads names the keys that apply will want, and readsWhenRetried those that it wants
	// only to recognize its own earlier run.
	reads            store.Query
	readsWhenRetried []string
	// subject names what is changed, for the message about an unknown outcome.
	subject string
	// editsPool keeps the operation alone in its transaction.
	editsPool, createsPool bool
	// presumed, if set, is a state to try the first attempt on without a read.
	presumed *state

	ctx  context.Context
	done chan error
	// outcome is what the last run of apply came to.
	outcome error
	// doubt is the state that an unconfirmed write of this operation was based on.
	doubt *state
	// settleBy ends the search for that write's outcome, once the caller has given up.
	settleBy time.Time
}

func (op *operation) readsLen() int { return op.reads.Len() + len(op.readsWhenRetried) }

// writer commits the operations of one process on one pool, as many at a time as have
// arrived (group commit). Its goroutine runs only while there is work.
type writer struct {
	ledger  *ledger
	arrived chan struct{}

	mutex   sync.Mutex
	queue   []*operation
	running bool

	// The rest belongs to the goroutine.

	// cached is the state after the last answer, on which the next write is tried unread.
	cached *state
	// contended is set while other processes write too, and turns must be waited for.
	contended bool
	// mayHoldLock is set from asking for the lock until it is known to be released.
	mayHoldLock bool
	// turnEnds is when the lock must be handed on, and keptTurn is set while it is held
	// between transactions.
	turnEnds time.Time
	keptTurn bool
	// eager is set while callers come straight back for more.
	eager bool
	// roundTrip is how long the last commit took.
	roundTrip time.Duration
}

// submit runs the operation and returns its outcome. After ctx ends it still waits to
// learn the fate of a write that was already sent.
func (l *ledger) submit(ctx context.Context, op *operation) error {
	ctx, cancel := context.WithTimeout(ctx, l.service.timeout)
	defer cancel()
	op.ctx, op.done = ctx, make(chan error, 1)
	w := &l.writer
	w.enqueue(op)
	select {
	case err := <-op.done:
		return err
	case <-ctx.Done():
		if w.withdraw(op) {
			return l.service.explain(ctx.Err(), nil)
		}
		return <-op.done
	}
}

func (w *writer) enqueue(op *operation) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.queue = append(w.queue, op)
	if !w.running {
		w.running = true
		go w.run()
	}
	select {
	case w.arrived <- struct{}{}:
	default:
	}
}

// withdraw takes an operation out of the queue, unless a write of it may be under way.
func (w *writer) withdraw(op *operation) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	i := slices.Index(w.queue, op)
	if i < 0 || op.doubt != nil {
		return false
	}
	w.queue = slices.Delete(w.queue, i, i+1)
	return true
}

func (w *writer) putBack(ops []*operation) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.queue = slices.Insert(w.queue, 0, ops...)
}

func (w *writer) queued() int {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return len(w.queue)
}

// fill moves waiting operations into the batch, as far as one read can serve them all.
func (w *writer) fill(batch []*operation) []*operation {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	reads := stateQueryLen
	for _, op := range batch {
		reads += op.readsLen()
	}
	for len(w.queue) > 0 && len(batch) < maxBatch {
		op := w.queue[0]
		reads += op.readsLen()
		if len(batch) > 0 && (op.editsPool || batch[0].editsPool || reads > store.MaxOperations) {
			break
		}
		batch, w.queue = append(batch, op), w.queue[1:]
	}
	return batch
}

func (w *writer) run() {
	for goOn := true; goOn; goOn = w.hasWork() {
		for batch := w.fill(nil); len(batch) > 0; batch = w.fill(nil) {
			answered := w.serve(batch)
			if !w.keptTurn {
				w.unlock()
			}
			expected := min(len(answered)+w.queued(), maxBatch)
			for _, op := range answered {
				op.done <- op.outcome
			}
			w.eager = w.linger(expected)
		}
		w.unlock()
	}
}

// hasWork reports whether the goroutine must go on. If not, the next operation starts another.
func (w *writer) hasWork() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.running = len(w.queue) > 0
	return w.running
}

// linger gives the callers that were just answered a moment to come back. Without it they
// would split into two groups, each waiting out the other's round trip. It reports whether
// they all came.
func (w *writer) linger(expected int) bool {
	deadline := time.NewTimer(min(w.roundTrip/2, maxLinger))
	defer deadline.Stop()
	for w.queued() < expected {
		select {
		case <-w.arrived:
		case <-deadline.C:
			return false
		}
	}
	return true
}
