package main

import (
	"bytes"
	"fmt"
	"html"
	"slices"
)

// drawChart draws each charted row as a bar under its baseline's, to the longer one's scale.
func drawChart(rows []row) []byte {
	const width, barsWidth, rowHeight, margin = 760, 470, 62, 16
	rows = slices.DeleteFunc(slices.Clone(rows), func(w row) bool { return !w.charted })
	var svg bytes.Buffer
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2328">`+"\n",
		width, len(rows)*rowHeight+margin)
	svg.WriteString(`<rect width="100%" height="100%" fill="#fff"/>` + "\n")
	for i, w := range rows {
		top, better := margin+i*rowHeight, "shorter"
		if w.atLeast != 0 {
			better = "longer"
		}
		fmt.Fprintf(&svg, `<text x="%d" y="%d"><tspan font-weight="bold">%s</tspan> (%s is better)</text>`+"\n", margin, top+8, html.EscapeString(w.work), better)
		for j, bar := range []struct {
			value        float64
			name, colour string
		}{{w.measured, "ipam", "#0969da"}, {w.baseline, w.against, "#afb8c1"}} {
			y, length := top+15+j*17, max(barsWidth*bar.value/max(w.measured, w.baseline), 1)
			fmt.Fprintf(&svg, `<rect x="%d" y="%d" width="%.0f" height="14" fill="%s"/><text x="%.0f" y="%d">%s %s, %s</text>`+"\n",
				margin, y, length, bar.colour, margin+length+6, y+12, figure(bar.value), w.unit, html.EscapeString(bar.name))
		}
	}
	svg.WriteString("</svg>\n")
	return svg.Bytes()
}
