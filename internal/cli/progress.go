package cli

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

// progress shows on stderr that long work goes on: in place on a terminal, and as a line now
// and then in a log. Short work shows nothing. total is 0 when it is unknown.
func (a *app) progress(what string, total int) (step, stop func()) {
	var (
		done     atomic.Int64
		shown    sync.WaitGroup
		stopped  = make(chan struct{})
		terminal = screenOf(a.stderr).isTerminal
	)
	interval, format := 10*time.Second, "%s\n"
	if terminal {
		interval, format = 400*time.Millisecond, "\r%s\x1b[K"
	}
	shown.Go(func() {
		for ticks := 0; ; ticks++ {
			select {
			case <-time.After(interval):
				fmt.Fprintf(a.stderr, format, progressLine(what, int(done.Load()), total))
			case <-stopped:
				if terminal && ticks > 0 {
					fmt.Fprintf(a.stderr, format, "")
				}
				return
			}
		}
	})
	return func() { done.Add(1) }, func() {
		close(stopped)
		shown.Wait()
	}
}

func progressLine(what string, done, total int) string {
	switch {
	case total > 0:
		return fmt.Sprintf("%s: %d of %d (%d%%)", what, done, total, 100*done/total)
	case done > 0:
		return fmt.Sprintf("%s: %d", what, done)
	}
	return what + "..."
}
