package testenv

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// Clock is a machine's clock that a test can move. The processes of Binary follow it.
type Clock struct {
	t    testing.TB
	file string

	mutex  sync.Mutex
	offset time.Duration
}

// NewClock returns a clock that shows the real time.
func NewClock(t testing.TB) *Clock {
	t.Helper()
	c := &Clock{t: t, file: filepath.Join(t.TempDir(), "clock")}
	c.Advance(0)
	return c
}

// Advance moves the clock, also for processes that are running.
func (c *Clock) Advance(by time.Duration) {
	c.t.Helper()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.offset += by
	check(c.t, os.WriteFile(c.file+".new", []byte(c.offset.String()), 0o600))
	check(c.t, os.Rename(c.file+".new", c.file))
}

// Offset is how far the clock is ahead of the real time.
func (c *Clock) Offset() time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.offset
}

// Now reads the clock.
func (c *Clock) Now() time.Time { return time.Now().Add(c.Offset()) }

// Env is the NAME=value entry that gives a child process this clock.
func (c *Clock) Env() string { return "IPAM_TEST_CLOCK_FILE=" + c.file }
