package report

import (
	"testing"

	"terraform-provider-ipam/internal/addrs"
)

func TestAmount(t *testing.T) {
	for want, words := range map[string][3]uint64{
		"0": {}, "16777214": {0, 0, 1<<24 - 2}, "4.3e9": {0, 0, 1 << 32}, "1.8e19": {0, 0, 1<<64 - 1},
		"1×/64": {0, 1, 0}, "~65536×/64": {0, 65535, 1<<64 - 1}, "1.8e19×/64": {1, 0, 0},
	} {
		if got := Amount(addrs.CountFromWords(words)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
