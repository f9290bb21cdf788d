package ledger

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/store"
)

const (
	// MaxBatch is about as many claims as one transaction holds.
	MaxBatch = 27
	// maxLinger bounds the wait for callers that were just answered to come back.
	maxLinger = 25 * time.Millisecond
)

// operation is one caller's change to a pool.
type operation struct {
	// apply makes the change. It may run many times, and only the last run counts. It must
	// change nothing when it finds that an earlier run was committed, unless rewrites is set.
	apply func(*Tx) error
	// rewrites marks a change that cannot tell whether an earlier run was committed. Once
	// in doubt it is carried through, even for a caller that has given up.
	rewrites bool
	// reads names the keys that apply will want, and readsWhenRetried those that it wants
	// only to recognize its own earlier run.
	reads            store.Query
	readsWhenRetried []string
	// subject names what is changed, for the message about an unknown outcome.
	subject string
	// hints are read along if anything is.
	hints []string
	// first puts the operation before the others of its transaction.
	first bool
	// alone gives the operation a transaction of its own.
	alone bool
	// presumed, if set, is a state without a pool to make the first attempt on, unread.
	presumed *state

	ctx  context.Context
	done chan error
	// outcome is what the last run of apply came to.
	outcome error
	// unfreed is what that run gave up, but could not free in its transaction.
	unfreed []freeing
	// sizeAtStart is how many operations the transaction had before that run.
	sizeAtStart int
	// mark is the pool's after the transaction that answered.
	mark model.Mark
	// inDoubt holds the guards of an unconfirmed write of this operation.
	inDoubt *guards
	// settleBy ends the search for that write's outcome, once the caller has given up.
	settleBy time.Time
}

func (op *operation) readsLen() int { return op.reads.Len() + len(op.readsWhenRetried) + len(op.hints) }

// writer commits the operations of one process on one pool, as many at a time as have
// arrived (group commit). Its goroutine runs only while there is work.
type writer struct {
	book    *book
	arrived chan struct{}

	mutex   sync.Mutex
	queue   []*operation
	running bool

	// The rest belongs to the goroutine.

	// cached is the state after the last answer, on which the next write is tried unread.
	cached *state
	// contended is set while other processes write too, and the lock must be waited for.
	contended bool
	// mayHoldLock is set from asking for the lock until it is known to be released.
	mayHoldLock bool
	// suspicion is a witness's mark that the head was behind, until a later read has settled that.
	suspicion model.Mark
	// roundTrip is how long the last commit took.
	roundTrip time.Duration
}

// submit runs the operation and returns its outcome. After ctx ends it still waits to
// learn the fate of a write that was already sent.
func (b *book) submit(ctx context.Context, op *operation) error {
	ctx, cancel := context.WithTimeout(ctx, b.ledger.timeout)
	defer cancel()
	op.ctx, op.done = ctx, make(chan error, 1)
	b.ledger.witnesses.Prepare()
	w := &b.writer
	w.enqueue(op)
	select {
	case err := <-op.done:
		return err
	case <-ctx.Done():
		if w.withdraw(op) {
			return b.ledger.explain(ctx.Err(), nil)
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
		w.book.ledger.writers.RLock()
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
	if i < 0 || op.inDoubt != nil {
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
	for len(w.queue) > 0 && len(batch) < MaxBatch {
		op := w.queue[0]
		reads += op.readsLen()
		if len(batch) > 0 && (op.alone || batch[0].alone || reads > store.MaxOperations) {
			break
		}
		batch, w.queue = append(batch, op), w.queue[1:]
	}
	return batch
}

// firstInFront puts first, and otherwise keeps the order.
func firstInFront(batch []*operation) {
	slices.SortStableFunc(batch, func(a, b *operation) int { return cmp.Compare(b.rank(), a.rank()) })
}

func (op *operation) rank() int {
	if op.first {
		return 1
	}
	return 0
}

func (w *writer) run() {
	defer w.book.ledger.writers.RUnlock()
	for w.hasWork() {
		answered := w.serve(w.fill(nil))
		w.unlock()
		expected := min(len(answered)+w.queued(), MaxBatch)
		for _, op := range answered {
			op.done <- op.outcome
		}
		w.linger(expected)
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
// would split into two groups, each waiting out the other's round trip.
func (w *writer) linger(expected int) {
	deadline := time.NewTimer(min(w.roundTrip/2, maxLinger))
	defer deadline.Stop()
	for w.queued() < expected {
		select {
		case <-w.arrived:
		case <-deadline.C:
			return
		}
	}
}
