//go:build !testclock

package connect

import "time"

var machineClock = time.Now
