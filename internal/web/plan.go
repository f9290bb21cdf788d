package web

import (
	"context"
	"net/http"
	"slices"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const (
	shownTiles  = 4
	shownOwners = 3
)

// poolRow is a line of the address plan.
type poolRow struct {
	report.TreeNode
	Families    []report.Outlook
	Owners      []model.Share
	OtherOwners int
}

func (r *request) poolRow(node report.TreeNode) poolRow {
	shares := model.LargestOwners(r.ClaimsOf(node.Name, r.now))
	shown := min(len(shares), shownOwners)
	return poolRow{TreeNode: node, Families: report.Outlooks(node.Report, r.now), Owners: shares[:shown], OtherOwners: len(shares) - shown}
}

func (r *request) overview() view {
	var body struct {
		Claims, Expired int
		Filling         []report.Outlook
		Plan            list[poolRow]
		Events          list[*model.Event]
	}
	for c := range r.Claims(r.now) {
		if body.Claims++; c.Status(r.now) == model.StatusExpired {
			body.Expired++
		}
	}
	filling := report.FillingNext(r.Pools, r.now)
	body.Filling = filling[:min(len(filling), shownTiles)]
	body.Plan = convert(paged(r, slices.Values(report.Tree(r.Pools))), r.poolRow)
	body.Events = cut(newestFirst(r.Events), 0, excerptSize)
	return view{template: "overview", Title: "Address plan", Body: body}
}

type poolPage struct {
	*model.Report
	Map      *report.PoolMap
	Maps     []report.FamilyMap
	Families []report.Outlook
	Quotas   []report.QuotaLimit
	Children list[poolRow]
	Claims   list[claimRow]
	Events   list[*model.Event]
}

func (r *request) pool() view {
	name := r.PathValue("pool")
	pool := r.Pool(name)
	if err := r.Unreadable[name]; err != nil {
		return message(http.StatusServiceUnavailable, "Pool "+name+" is "+report.Trouble(err), report.Explain(err))
	} else if pool == nil {
		return message(http.StatusNotFound, "There is no pool "+name, "If it was deleted, a search for its name finds its history.")
	}
	resting, err := ask(r, func(ctx context.Context) ([]model.RestingRange, error) { return r.service.Resting(ctx, name) })
	if err != nil && r.Err == nil {
		r.note(report.Warn, "The map shows resting addresses as free.", report.Explain(err))
	}
	body := &poolPage{Report: pool, Map: report.NewPoolMap(pool, r.ClaimsOf(name, r.now), resting, r.now), Families: report.Outlooks(pool, r.now)}
	body.Maps, body.Quotas = body.Map.Families(), report.QuotaLimits(pool, body.Map.Owners)
	children := slices.DeleteFunc(slices.Clone(r.Pools), func(p model.Report) bool { return p.Parent.Pool() != name })
	body.Children = convert(paged(r, slices.Values(report.Tree(children))), r.poolRow)
	only := &selection{Filter: model.Filter{Pool: name}}
	body.Claims = convert(cut(r.selectClaims(only), 0, excerptSize), r.claimRow)
	body.Events = cut(r.selectEvents(only), 0, excerptSize)
	return view{template: "pool", Title: name, Body: body}
}
