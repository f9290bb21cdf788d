package controller

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/store"
)

const (
	// watchPause bounds the rate of blocking queries during a burst of writes.
	watchPause = 250 * time.Millisecond
	// outagePause is the time between attempts to reach a store that is away.
	outagePause = time.Second
)

// storeWatch tells its listeners when the store has changed, gone away or come back.
type storeWatch struct {
	service *ipam.Service
	// listeners must not block.
	listeners []func()
}

func (w *storeWatch) Start(ctx context.Context) error {
	var (
		seen   store.Version
		isAway bool
	)
	for ctx.Err() == nil {
		version, err := w.service.Wait(ctx, seen)
		if err != nil && !isAway && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Cannot watch the store")
		}
		if version != seen || isAway != (err != nil) {
			for _, notify := range w.listeners {
				notify()
			}
		}
		if seen, isAway = version, err != nil; isAway {
			storeUp.Set(0)
			sleep(ctx, outagePause)
		} else {
			storeUp.Set(1)
			sleep(ctx, watchPause)
		}
	}
	return nil
}

// signal merges any number of calls to raise into one return from await.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// await reports false if the context ended first.
func (s signal) await(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// sleep reports false if the context ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
