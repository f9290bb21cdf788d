package web

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-ipam/internal/report"
)

// notice is something that the reader must know before believing the page.
type notice struct {
	Tone           report.Tone
	Headline, Text string
}

func message(status int, headline, text string) view {
	return view{template: "message", status: status, Title: headline, Body: notice{Headline: headline, Text: text}}
}

func (r *request) note(tone report.Tone, headline, text string) {
	r.notices = append(r.notices, notice{tone, headline, text})
}

// noteStore gives every page the state of the store. Of many pools in one state, it explains the first.
func (r *request) noteStore() {
	if r.Err != nil {
		r.note(report.Bad, "The store is away. This is how it was on "+when(r.ReadAt)+".", report.Explain(r.Err))
	}
	var (
		doubtful []string
		first    error
	)
	for i := range r.Pools {
		if doubt := r.Doubt(&r.Pools[i]); doubt != nil {
			doubtful, first = append(doubtful, r.Pools[i].Name), cmp.Or(first, doubt)
		}
	}
	if first != nil {
		r.note(report.Bad, "Recovering: "+few(doubtful), report.Explain(first))
	}
	if names := slices.Sorted(maps.Keys(r.Unreadable)); len(names) > 0 {
		r.note(report.Bad, "Cannot be read: "+few(names), report.Explain(r.Unreadable[names[0]]))
	}
}
