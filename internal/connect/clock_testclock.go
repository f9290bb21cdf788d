//go:build testclock

package connect

import (
	"os"
	"strings"
	"time"
)

// machineClock lets tests of the built binary pass time: the file that IPAM_TEST_CLOCK_FILE
// names holds how far the clock is ahead. Releases are built without this tag.
func machineClock() time.Time {
	text, _ := os.ReadFile(os.Getenv("IPAM_TEST_CLOCK_FILE"))
	ahead, _ := time.ParseDuration(strings.TrimSpace(string(text)))
	return time.Now().Add(ahead)
}
