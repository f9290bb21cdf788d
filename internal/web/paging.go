package web

import (
	"iter"
	"strconv"
)

const (
	pageSize = 100
	// excerptSize is for a list that has a page of its own.
	excerptSize = 8
)

// list is a part of a list, with the way to the parts around it.
type list[T any] struct {
	Items              []T
	First, Last, Total int
	Previous, Next     string
}

// cut keeps only the wanted items, and counts all.
func cut[T any](items iter.Seq[T], skip, size int) (l list[T]) {
	for item := range items {
		if l.Total++; l.Total > skip && len(l.Items) < size {
			l.Items = append(l.Items, item)
		}
	}
	l.First, l.Last = skip+1, skip+len(l.Items)
	return l
}

// paged returns the page that the request names, or the last one if the list has since shrunk.
func paged[T any](r *request, items iter.Seq[T]) list[T] {
	number, _ := strconv.ParseInt(r.param("page"), 10, 24) // what is no number is the first page
	page := max(int(number), 1)
	l := cut(items, (page-1)*pageSize, pageSize)
	if len(l.Items) == 0 && page > 1 {
		page = max(l.Total-1, 0)/pageSize + 1
		l = cut(items, (page-1)*pageSize, pageSize)
	}
	link := func(page int) string {
		query := r.URL.Query()
		query.Set("page", strconv.Itoa(page))
		return "?" + query.Encode()
	}
	if page > 1 {
		l.Previous = link(page - 1)
	}
	if l.Last < l.Total {
		l.Next = link(page + 1)
	}
	return l
}

// convert works on the items of one part only, so it may be costly.
func convert[T, U any](l list[T], to func(T) U) list[U] {
	converted := list[U]{First: l.First, Last: l.Last, Total: l.Total, Previous: l.Previous, Next: l.Next}
	for _, item := range l.Items {
		converted.Items = append(converted.Items, to(item))
	}
	return converted
}

func where[T any](items iter.Seq[T], keep func(T) bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for item := range items {
			if keep(item) && !yield(item) {
				return
			}
		}
	}
}
