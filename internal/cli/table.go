package cli

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/report"
)

const (
	columnGap = "  "
	// maxColumnWidth keeps one long cell from pushing every row off the screen.
	maxColumnWidth = 64
)

type cell struct {
	text  string
	style style
	// flushRight is for numbers.
	flushRight bool
}

func heading(title string) cell { return cell{text: title, style: bold} }

// tones are the colours of package report's tones.
var tones = map[report.Tone]style{report.Warn: yellow, report.Bad: red}

// printRows prints a row for each item, and nothing for none.
func printRows[T any](a *app, titles []string, items []T, row func(*T) []cell) {
	if len(items) == 0 {
		return
	}
	headings := make([]cell, len(titles))
	for i, title := range titles {
		headings[i] = heading(title)
	}
	a.printTable(headings, func(yield func([]cell) bool) {
		for i := 0; i < len(items) && yield(row(&items[i])); {
			i++
		}
	})
}

// printEach parts the items by an empty line.
func printEach[T any](a *app, items []T, print func(*T)) {
	for i := range items {
		if i > 0 {
			fmt.Fprintln(a.out)
		}
		print(&items[i])
	}
}

func field(title, text string) []cell { return []cell{heading(title), {text: text}} }

// printFields prints the facts of one thing, and leaves out the empty ones.
func (a *app) printFields(fields ...[]cell) {
	a.printTable(nil, slices.Values(slices.DeleteFunc(fields, func(row []cell) bool { return row[1].text == "" })))
}

// printTable aligns rows in columns, leaving out a column that is empty below its heading.
// It goes through the rows twice, so that a long listing is never held as text.
func (a *app) printTable(headings []cell, rows iter.Seq[[]cell]) {
	widths := columnWidths(headings, rows)
	printRow := func(row []cell) {
		var line strings.Builder
		for i, c := range row {
			if widths[i] == 0 {
				continue
			}
			text := visible(c.text)
			padding := strings.Repeat(" ", max(widths[i]-widthOf(text), 0))
			if text = a.screen.paint(c.style, text); c.flushRight {
				line.WriteString(padding + text + columnGap)
			} else {
				line.WriteString(text + padding + columnGap)
			}
		}
		fmt.Fprintln(a.out, strings.TrimRight(line.String(), " "))
	}
	if headings != nil {
		printRow(headings)
	}
	for row := range rows {
		printRow(row)
	}
}

func columnWidths(headings []cell, rows iter.Seq[[]cell]) (widths []int) {
	for row := range rows {
		if widths == nil {
			widths = make([]int, len(row))
		}
		for i, c := range row {
			widths[i] = max(widths[i], min(widthOf(visible(c.text)), maxColumnWidth))
		}
	}
	for i := range min(len(headings), len(widths)) {
		if widths[i] > 0 {
			widths[i] = max(widths[i], widthOf(headings[i].text))
		}
	}
	return widths
}

func tableWidth(headings []cell, rows iter.Seq[[]cell]) (columns int) {
	for _, width := range columnWidths(headings, rows) {
		if width > 0 {
			columns += width + len(columnGap)
		}
	}
	return columns
}
