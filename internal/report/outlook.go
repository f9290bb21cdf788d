package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

const (
	day = 24 * time.Hour
	// rateWindow is whole weeks, so that the rhythm of a week cancels out.
	rateWindow = 28 * day
	// minRateSpan keeps a pool's first days, in which it is set up, from passing for a rate.
	minRateSpan = 2 * day
	horizon     = 2 * 365 * day
)

// Outlook is the use of one family of a pool, and where it is heading.
type Outlook struct {
	Pool   *model.Report
	Family addrs.Family
	model.Usage
	// Points are the use over time, and end with the present.
	Points []Point
	// PerDay is the growth in addresses. It is known only with HasRate.
	PerDay  float64
	HasRate bool
}

// Point is how many addresses were in use at a moment.
type Point struct {
	At   time.Time
	Used float64
}

// Outlooks returns one for each family that the pool has.
func Outlooks(pool *model.Report, now time.Time) (outlooks []Outlook) {
	for i, family := range addrs.Families {
		o := Outlook{Pool: pool, Family: family, Usage: pool.ByFamily[i]}
		if o.Total.IsZero() {
			continue
		}
		for _, sample := range pool.Trend {
			if sample.At.Before(now) {
				o.add(Point{sample.At, sample.Used[i]})
			}
		}
		o.add(Point{now, o.Used.Float()})
		o.PerDay, o.HasRate = growth(o.Points)
		outlooks = append(outlooks, o)
	}
	return outlooks
}

// add draws a quiet time flat. A sample is taken before a day's first write, so it is also the
// use ever since the last day with writes.
func (o *Outlook) add(p Point) {
	if n := len(o.Points); n > 0 && p.At.Sub(o.Points[n-1].At) > 2*day {
		o.Points = append(o.Points, Point{o.Points[n-1].At.Add(day), p.Used})
	}
	o.Points = append(o.Points, p)
}

// growth compares the present with the start of the window. The day on which an empty pool was
// first loaded lies before it.
func growth(points []Point) (perDay float64, known bool) {
	present := points[len(points)-1]
	loaded := max(slices.IndexFunc(points, func(p Point) bool { return p.Used > 0 })-1, 0)
	start := slices.MaxFunc([]time.Time{present.At.Add(-rateWindow), points[loaded].At.Add(day)}, time.Time.Compare)
	span := present.At.Sub(start)
	if span < minRateSpan {
		return 0, false
	}
	first := points[slices.IndexFunc(points, func(p Point) bool { return !p.At.Before(start) })]
	return (present.Used - first.Used) / (float64(span) / float64(day)), true
}

// TimeToFull is known for a pool that is full, or that fills within two years at its rate.
func (o Outlook) TimeToFull() (left time.Duration, known bool) {
	if o.Free.IsZero() {
		return 0, true
	}
	// What cools comes back, so it is room too.
	if days := o.Total.Sub(o.Used).Float() / o.PerDay; o.PerDay > 0 && days < float64(horizon/day) {
		return time.Duration(days * float64(day)), true
	}
	return 0, false
}

// Summary says in a few words when the pool will be full.
func (o Outlook) Summary() string {
	left, fills := o.TimeToFull()
	switch days := int(math.Round(float64(left) / float64(day))); {
	case o.Free.IsZero():
		return "Full"
	case !o.HasRate:
		return "No trend yet"
	case !fills && o.PerDay > 0:
		return "Room for years"
	case !fills:
		return "Not growing"
	case days < 1:
		return "Full within a day"
	case days < 21:
		return "Full in " + Plural(days, "day")
	case days < 90:
		return "Full in " + Plural(days/7, "week")
	default:
		return "Full in " + Plural(days/30, "month")
	}
}

// Rate words the growth, and is empty for none.
func (o Outlook) Rate() string {
	rate, sign, unit, period := math.Abs(o.PerDay), "+", "", " a day"
	if o.PerDay < 0 {
		sign = "−"
	}
	if rate >= 0x1p64/float64(rateWindow/day) {
		rate, unit = rate/0x1p64, "×/64"
	}
	switch {
	case rate == 0:
		return ""
	case rate < 1:
		rate, period = 7*rate, " a week"
	}
	if rate < 10 {
		return sign + strconv.FormatFloat(rate, 'g', 2, 64) + unit + period
	}
	return sign + strconv.FormatFloat(rate, 'f', 0, 64) + unit + period
}

// FillingNext orders the pools that take claims by how soon they will be full, and those that
// do not grow by how full they are.
func FillingNext(pools []model.Report, now time.Time) (outlooks []Outlook) {
	for i := range pools {
		if !pools[i].Frozen && pools[i].Claims > 0 {
			outlooks = append(outlooks, Outlooks(&pools[i], now)...)
		}
	}
	left := func(o Outlook) time.Duration {
		if left, fills := o.TimeToFull(); fills {
			return left
		}
		return horizon
	}
	slices.SortStableFunc(outlooks, func(a, b Outlook) int {
		return cmp.Or(cmp.Compare(left(a), left(b)), cmp.Compare(b.Used.Float()/b.Total.Float(), a.Used.Float()/a.Total.Float()))
	})
	return outlooks
}
