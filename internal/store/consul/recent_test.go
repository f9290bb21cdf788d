package consul

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestRecentForgetsAndStaysSmall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var counts recent[int]
		increment := func(n *int) { *n++ }
		for i := range 3 * recentKeys {
			counts.update(strconv.Itoa(i), increment)
		}
		if len(counts.entries) > recentKeys {
			t.Errorf("it holds %d keys", len(counts.entries))
		}
		counts.update("a", increment)
		counts.update("a", increment)
		time.Sleep(recentFor - time.Second)
		fresh := counts.get("a")
		time.Sleep(time.Second)
		if expired := counts.get("a"); fresh != 2 || expired != 0 {
			t.Errorf("it gave %d before the expiry and %d after", fresh, expired)
		}
	})
}
