package cli

import (
	"fmt"
	"iter"
	"strings"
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
