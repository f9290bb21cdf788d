package cli

import (
	"encoding/csv"
	"strings"
)

func printCSV[T any](a *app, header []string, items []T, row func(*T) []string) error {
	rows := csv.NewWriter(a.out)
	// The writer keeps its first error for Error.
	_ = rows.Write(header)
	for i := range items {
		cells := row(&items[i])
		for i := range cells {
			cells[i] = noFormula(cells[i])
		}
		_ = rows.Write(cells)
	}
	rows.Flush()
	return rows.Error()
}

// noFormula keeps a spreadsheet from running a cell, by the apostrophe that marks text there.
func noFormula(text string) string {
	if strings.IndexAny(text, "=+-@＝＋－＠") == 0 {
		return "'" + text
	}
	return text
}
