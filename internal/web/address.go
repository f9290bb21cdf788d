package web

import (
	"context"
	"net/netip"
	"slices"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

type addressPage struct {
	Address   netip.Addr
	Holders   []claimRow
	Standings []standingRow
	Tenures   list[*report.Tenure]
	Events    list[*model.Event]
	// Start and Now are the ends of the tenures' time line.
	Start, Now time.Time

	// The rest answers who had it at a time.
	AtText, AtError, Example string
	Then                     string
	HoldersThen              []model.Event
}

type standingRow struct{ Pool, Text string }

func (r *request) address(a netip.Addr, at string) view {
	body := &addressPage{Address: a, Start: r.now, Now: r.now, AtText: at, Example: r.now.AddDate(0, 0, -3).Format(time.DateOnly + " 15:00")}
	holders := slices.Collect(r.selectClaims(&selection{Filter: model.Filter{Within: addrs.Ranges{{Range: addrs.One(a)}}}}))
	slices.SortStableFunc(holders, func(x, y *model.Claim) int { return y.Blocks[0].Bits() - x.Blocks[0].Bits() })
	for _, c := range holders {
		body.Holders = append(body.Holders, r.claimRow(c))
	}
	body.Standings = r.standings(a, len(holders) > 0)

	r.noteTruncation()
	events := slices.Collect(r.selectEvents(&selection{address: a}))
	body.Events = cut(slices.Values(events), 0, excerptSize)
	if slices.Reverse(events); len(events) > 0 {
		body.Start = events[0].At
	}
	body.Tenures = paged(r, slices.Values(report.Tenures(a, events, holders)))

	if at != "" {
		if err := r.lookBack(body, events); err != nil {
			body.Then, body.AtError = "", report.Explain(err)
		}
	}
	return view{template: "address", Title: a.String(), Body: body}
}

// standings says what the address is in the pools where nobody holds it.
func (r *request) standings(a netip.Addr, isHeld bool) (rows []standingRow) {
	standings, err := ask(r, func(ctx context.Context) ([]model.Standing, error) { return r.service.Standings(ctx, a) })
	for _, s := range standings {
		if s.State != model.StateHeld {
			rows = append(rows, standingRow{s.Pool, report.DescribeStanding(a, s, r.now)})
		}
	}
	switch {
	case isHeld || len(rows) > 0:
		return rows
	case err != nil || len(standings) > 0:
		return []standingRow{{Text: "No claim held " + a.String() + " in the pools that were last read."}}
	}
	return []standingRow{{Text: report.DescribeStanding(a, model.Standing{}, r.now)}}
}

// lookBack asks the store, which knows where its history has gaps. For a whole day it adds those
// who got the address on that day.
func (r *request) lookBack(body *addressPage, events []*model.Event) (err error) {
	from, isDay := inputs.ParseDay(body.AtText, r.now)
	until := from.AddDate(0, 0, 1)
	if body.Then = day(from); !isDay {
		if from, err = inputs.ParseTime(body.AtText, r.now); err != nil {
			return err
		}
		body.Then, until = when(from), from
	}
	body.HoldersThen, err = ask(r, func(ctx context.Context) ([]model.Event, error) { return r.service.WhoisAt(ctx, body.Address, from) })
	if err == nil && isDay && r.Truncated && !from.After(r.Events[0].At) {
		events, err = r.eventsInStore(model.HistoryFilter{Address: body.Address, Since: from})
	}
	for _, e := range events {
		isListed := slices.ContainsFunc(body.HoldersThen, func(h model.Event) bool { return h.Owner == e.Owner && h.Name == e.Name })
		if e.At.After(from) && e.At.Before(until) && e.HoldsAfter(body.Address) && !isListed {
			body.HoldersThen = append(body.HoldersThen, *e)
		}
	}
	return err
}

func (r *request) eventsInStore(filter model.HistoryFilter) (events []*model.Event, err error) {
	history, err := ask(r, func(ctx context.Context) (model.History, error) { return r.service.History(ctx, filter) })
	for i := range history.Events {
		events = append(events, &history.Events[i])
	}
	return events, err
}
