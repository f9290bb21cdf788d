package web

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

// The geometry of the inline SVG. It goes into attributes, since the content policy allows no inline style.
const (
	chartWidth, chartHeight = 1000, 100
	squarePitch, groupGap   = 10, 3
	squaresPerGroup         = 8
)

// meter is a bar of a hundred steps.
type meter struct {
	Used, Taken int
	Percent     string
	Tone        report.Tone
}

func newMeter(u model.Usage, tone report.Tone) meter {
	return meter{report.Scaled(u.Used, u.Total, 100), report.Scaled(u.Used.Add(u.Cooling), u.Total, 100), report.Percent(u.Used, u.Total), tone}
}

func quotaMeter(q report.QuotaLimit) meter { return newMeter(q.Usage(), report.UsageTone(q.Usage())) }

// chart is use over time, from nothing up to the pool's size, and then the way ahead at its rate.
type chart struct {
	From, To          time.Time
	Area, Line, Ahead string
	Tone              report.Tone
	IsProjected       bool
}

func newChart(o report.Outlook) *chart {
	first, present := o.Points[0], o.Points[len(o.Points)-1]
	past := present.At.Sub(first.At)
	if past < time.Hour || !slices.ContainsFunc(o.Points, func(p report.Point) bool { return p.Used > 0 }) {
		return nil
	}
	end := present
	if left, fills := o.TimeToFull(); fills && o.PerDay > 0 {
		ahead := min(left, past)
		end = report.Point{At: present.At.Add(ahead), Used: present.Used + o.PerDay*ahead.Hours()/24}
	}
	place := func(points ...report.Point) string {
		var text strings.Builder
		for _, p := range points {
			x := float64(p.At.Sub(first.At)) / float64(end.At.Sub(first.At))
			fmt.Fprintf(&text, "%.0f,%.1f ", x*chartWidth, (1-min(p.Used/o.Total.Float(), 1))*chartHeight)
		}
		return text.String()
	}
	line := place(o.Points...)
	return &chart{
		From: first.At, To: end.At, Tone: o.Tone(), IsProjected: end != present,
		Line: line, Area: line + place(report.Point{At: present.At}, report.Point{At: first.At}), Ahead: place(present, end),
	}
}

// square is a cell of a pool's map. One that the pool does not offer has no Link.
type square struct {
	X                  int
	Class, Link, Title string
}

// Squares lays out one row.
func (p *poolPage) Squares(row report.Row) []square {
	squares := make([]square, len(row.Cells))
	for i, c := range row.Cells {
		if c.Category == report.NotOffered {
			continue
		}
		s := square{X: i*squarePitch + i/squaresPerGroup*groupGap, Class: categoryClass(c.Category), Link: c.Block.String()}
		if c.Block.IsSingleIP() {
			s.Link = c.Block.Addr().String()
		}
		if s.Title = s.Link + ": " + p.Map.Meaning(c.Category); c.PartlyFree {
			s.Class, s.Title = s.Class+" partly", s.Title+", partly free"
		}
		squares[i] = s
	}
	return squares
}

func categoryClass(c report.Category) string {
	if c.IsOwner() {
		return fmt.Sprint("owner", int(c))
	}
	return [...]string{
		report.OtherOwners: "other-owners", report.Expired: "expired", report.Retained: "retained",
		report.Cooling: "cooling", report.Resting: "resting", report.Free: "free",
	}[c]
}

// span is a part of a time line.
type span struct{ X, Width int }

// Span places a tenure, wide enough to be seen.
func (p *addressPage) Span(t *report.Tenure) span {
	const least = 8
	x := func(at time.Time, otherwise int) int {
		if at.IsZero() || !p.Now.After(p.Start) {
			return otherwise
		}
		return int(chartWidth * at.Sub(p.Start).Seconds() / p.Now.Sub(p.Start).Seconds())
	}
	from := min(x(t.From, 0), chartWidth-least)
	return span{from, max(x(t.Until, chartWidth)-from, least)}
}
