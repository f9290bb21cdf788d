package report

import (
	"testing"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

func TestOutlook(t *testing.T) {
	now := time.Date(2027, 1, 30, 12, 0, 0, 0, time.UTC)
	type samples = [][2]int // days ago, and the use before that day's first write
	for _, test := range []struct {
		what  string
		trend samples
		used  uint64
		want  string
	}{
		{"no sample", nil, 50, "No trend yet "},
		{"made yesterday", samples{{1, 0}}, 50, "No trend yet "},
		{"loaded once", samples{{10, 0}}, 90, "Not growing "},
		{"loaded a week after it was made", samples{{17, 0}, {10, 0}}, 90, "Not growing "},
		{"steady", samples{{11, 0}, {10, 40}, {5, 50}}, 60, "Full in 20 days +2 a day"},
		{"growth before the window", samples{{90, 0}, {60, 10}, {14, 80}}, 84, "Full in 3 months +1 a week"},
		{"shrinking", samples{{11, 0}, {10, 80}}, 50, "Not growing −3 a day"},
		{"slow", samples{{90, 0}, {14, 1}}, 2, "Room for years +0.25 a week"},
		{"full", nil, 100, "Full "},
	} {
		pool := &model.Report{ByFamily: [2]model.Usage{{Total: addrs.CountOf(100), Used: addrs.CountOf(test.used), Free: addrs.CountOf(100 - test.used)}}}
		for _, s := range test.trend {
			pool.Trend = append(pool.Trend, model.Sample{At: now.AddDate(0, 0, -s[0]), Used: [2]float64{float64(s[1])}})
		}
		if o := Outlooks(pool, now)[0]; o.Summary()+" "+o.Rate() != test.want {
			t.Errorf("%s: got %q and %q, want %q", test.what, o.Summary(), o.Rate(), test.want)
		}
	}
}
