package web

import (
	"iter"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// selection is what a page's parameters pick of the claims and the history.
type selection struct {
	model.Filter
	address netip.Addr
	// text is searched for, in lower case.
	text string
}

func (r *request) selection() (s *selection, err error) {
	s = &selection{Filter: model.Filter{Pool: r.param("pool"), Owner: r.param("owner"), Name: r.param("name"), Expired: r.param("status") == "expired"}}
	if text := r.param("address"); text != "" {
		s.address, err = model.ParseLooseAddress(text)
	}
	if ranges, notRanges := addrs.ParseRanges(r.param("q")); notRanges == nil && len(ranges) <= maxSearchedRanges {
		s.Within = ranges
	} else {
		s.text = strings.ToLower(r.param("q"))
	}
	return s, err
}

// maxSearchedRanges bounds the work for each claim.
const maxSearchedRanges = 16

// heading completes "Claims" or "History".
func (r *request) heading(noun string) string {
	if r.param("status") == "expired" {
		noun = "Expired " + strings.ToLower(noun)
	}
	for _, part := range [][2]string{{"name", "named"}, {"owner", "of"}, {"address", "of"}, {"pool", "in"}, {"q", "matching"}} {
		if value := r.param(part[0]); value != "" {
			noun += " " + part[1] + " " + value
		}
	}
	return noun
}

func (s *selection) isIn(texts ...string) bool {
	return s.text == "" || slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.ToLower(text), s.text) })
}

func (s *selection) isInLabels(labels model.Labels) bool {
	key, value, isPair := strings.Cut(s.text, "=")
	for k, v := range labels {
		if s.isIn(v) || (isPair && strings.EqualFold(k, key) && strings.EqualFold(v, value)) {
			return true
		}
	}
	return false
}

func (s *selection) overlaps(blocks []netip.Prefix) bool {
	return len(s.Within) == 0 || slices.ContainsFunc(blocks, func(block netip.Prefix) bool {
		return slices.ContainsFunc(s.Within, func(e addrs.Entry) bool { return e.Range.Overlaps(netipx.RangeOfPrefix(block)) })
	})
}

func (s *selection) hasPool(p *model.Report) bool {
	if len(s.Within) > 0 {
		return len(p.Ranges.Set().Intersect(s.Within.Set())) > 0
	}
	return s.isIn(p.Name, p.Namespace, p.Description) || s.isInLabels(p.Labels)
}

func (r *request) selectClaims(s *selection) iter.Seq[*model.Claim] {
	id, notID := model.ParseID(s.text)
	return where(r.Claims(r.now), func(c *model.Claim) bool {
		return s.Matches(c, r.now) && (s.isIn(c.Name, c.Owner, c.Group) || s.isInLabels(c.Labels) || (notID == nil && c.ID == id))
	})
}

// selectEvents yields the newest first.
func (r *request) selectEvents(s *selection) iter.Seq[*model.Event] {
	id, notID := model.ParseID(s.text)
	filter := model.HistoryFilter{Pool: s.Pool, Owner: s.Owner, Name: s.Name, Address: s.address}
	return where(newestFirst(r.Events), func(e *model.Event) bool {
		return filter.Matches(e) && s.overlaps(e.Blocks) && (s.isIn(e.Name, e.Owner, e.Group) || e.Pool == s.text || (notID == nil && e.Claim == id))
	})
}

func newestFirst(events []*model.Event) iter.Seq[*model.Event] {
	return func(yield func(*model.Event) bool) {
		for _, e := range slices.Backward(events) {
			if !yield(e) {
				return
			}
		}
	}
}
