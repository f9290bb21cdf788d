package web

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

type claimRow struct {
	*model.Claim
	Standing string
	Tone     report.Tone
}

func (r *request) claimRow(c *model.Claim) claimRow {
	standing, tone := report.DescribeStatus(c, r.now)
	return claimRow{c, standing, tone}
}

func badRequest(err error) view {
	return message(http.StatusBadRequest, "That cannot be looked up", report.Explain(err))
}

func (r *request) claims() view {
	s, err := r.selection()
	if err != nil {
		return badRequest(err)
	}
	var body struct {
		Heading, HistoryURL string
		Claims              list[claimRow]
		Events              list[*model.Event]
	}
	body.Heading, body.Claims = r.heading("Claims"), convert(paged(r, r.selectClaims(s)), r.claimRow)
	if query := r.URL.Query(); s.Owner != "" || s.Name != "" {
		query.Del("page")
		body.HistoryURL, body.Events = "/history?"+query.Encode(), cut(r.selectEvents(s), 0, excerptSize)
	}
	return view{template: "claims", Title: body.Heading, Body: body}
}

func (r *request) history() view {
	s, err := r.selection()
	if err != nil {
		return badRequest(err)
	}
	r.noteTruncation()
	body := struct {
		Heading string
		Events  list[*model.Event]
	}{r.heading("History"), paged(r, r.selectEvents(s))}
	return view{template: "history", Title: body.Heading, Body: body}
}

func (r *request) noteTruncation() {
	if r.Truncated {
		r.note(report.Warn, "This history begins on "+when(r.Events[0].At)+".", "`ipam history` has the older changes.")
	}
}

func (r *request) selectOwners(s *selection) []*report.Owner {
	return report.Owners(where(r.Claims(r.now), func(c *model.Claim) bool { return s.isIn(c.Owner) && s.overlaps(c.Blocks) }), r.now)
}

func (r *request) owners() view {
	s, err := r.selection()
	if err != nil {
		return badRequest(err)
	}
	return view{template: "owners", Title: "Owners", Body: paged(r, slices.Values(r.selectOwners(s)))}
}

// search takes an address, which a time may follow, to its own page. All else it looks for everywhere.
func (r *request) search() view {
	query := r.param("q")
	first, at, _ := strings.Cut(query, " ")
	address, notAddress := model.ParseLooseAddress(first)
	s, err := r.selection()
	switch _, notNetwork := addrs.ParsePrefix(first); {
	case err != nil:
		return badRequest(err)
	case query == "":
		return r.overview()
	case notAddress == nil && (notNetwork != nil || strings.HasSuffix(first, "/"+strconv.Itoa(address.BitLen()))) && (at == "" || len(s.Within) == 0):
		return r.address(address, cmp.Or(r.param("at"), at))
	}
	var body struct {
		Query, Hint string
		Pools       list[poolRow]
		Owners      list[*report.Owner]
		Claims      list[claimRow]
		Events      list[*model.Event]
	}
	if body.Query = query; notAddress != nil && len(s.Within) == 0 && strings.Count(query, ".")+strings.Count(query, ":") >= 3 {
		body.Hint = report.Explain(notAddress)
	}
	pools := slices.DeleteFunc(slices.Clone(r.Pools), func(p model.Report) bool { return !s.hasPool(&p) })
	body.Pools = convert(paged(r, slices.Values(report.Tree(pools))), r.poolRow)
	body.Owners = cut(slices.Values(r.selectOwners(s)), 0, excerptSize)
	body.Claims = convert(cut(r.selectClaims(s), 0, 3*excerptSize), r.claimRow)
	body.Events = cut(r.selectEvents(s), 0, excerptSize)
	return view{template: "search", Title: query, Body: body}
}
