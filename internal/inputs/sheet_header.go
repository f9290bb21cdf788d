package inputs

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"terraform-provider-ipam/internal/model"
)

// Field is something that a sheet can have a column for.
type Field string

// The fields. FieldIPv6 is a second column of addresses.
const (
	FieldAddress Field = "address"
	FieldIPv6    Field = "ipv6"
	FieldName    Field = "name"
	FieldOwner   Field = "owner"
	FieldKind    Field = "kind"
)

// Fields lists them all.
var Fields = []Field{FieldAddress, FieldIPv6, FieldName, FieldOwner, FieldKind}

// Columns gives the header of each field's column.
type Columns map[Field]string

// NoColumn in place of a header leaves a field unread.
const NoColumn = "-"

func (c Columns) String() string {
	var pairs []string
	for _, field := range Fields {
		if header, ok := c[field]; ok && header != NoColumn {
			pairs = append(pairs, fmt.Sprintf("%s=%q", field, header))
		}
	}
	return strings.Join(pairs, ", ")
}

// roleHeader is NetBox's. Its column says many things, of which only some are kinds.
const roleHeader = "role"

// knownHeaders are those of spreadsheets, NetBox and phpIPAM, folded, the likeliest first.
var knownHeaders = map[Field][]string{
	FieldAddress: {"address", "ipaddress", "ip", "ipaddr", "ipv4address", "ipv4", "primaryip", "ipv6address", "ipv6", "prefix", "cidr"},
	FieldIPv6:    {"ipv6address", "ipv6"},
	FieldName:    {"name", "hostname", "dnsname", "host", "fqdn"},
	FieldOwner:   {"owner", "tenant"},
	FieldKind:    {"kind", roleHeader},
}

// foldHeader drops what people vary in a header: case, spaces and punctuation.
func foldHeader(header string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit) {
			return r
		}
		return -1
	}, foldName(header))
}

// header is the row that names a sheet's columns.
type header struct {
	separator rune
	line      int
	cells     []string
	// candidates are the columns that could hold each field, the likeliest first.
	candidates map[Field][]int
}

func newCSVReader(text []byte, separator rune) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	// Trimming would swallow the tabs of empty cells.
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = separator, -1, separator != '\t'
	return r
}

// findHeader returns the row near the top that names the most fields, an address among them.
// That settles the separator too.
func findHeader(source string, text []byte, asked Columns) (*header, error) {
	const topRows, topBytes = 100, 1 << 20
	best := &header{}
	for _, separator := range ",;\t|" {
		r := newCSVReader(text[:min(len(text), topBytes)], separator)
		r.LazyQuotes = true
		for range topRows {
			cells, err := r.Read()
			if err != nil {
				break
			}
			h := &header{separator: separator, cells: cells, candidates: matchHeaders(cells, asked)}
			if h.line, _ = r.FieldPos(0); h.candidates[FieldAddress] != nil && h.isLikelierThan(best) {
				best = h
			}
		}
	}
	if best.line == 0 && asked[FieldAddress] == "" {
		return nil, model.Invalid("", "No line at the top of %s has a header for the addresses, such as \"address\", \"IP\" or \"IP Address\".\n"+
			"Save it as CSV with such a header.", source)
	}
	for _, field := range Fields {
		if wanted := asked[field]; wanted != "" && wanted != NoColumn && best.candidates[field] == nil {
			return nil, model.Invalid("", "No header of %s is %q, which was given for the %s.", source, wanted, field)
		}
	}
	return best, nil
}

func (h *header) isLikelierThan(other *header) bool {
	if len(h.candidates) != len(other.candidates) {
		return len(h.candidates) > len(other.candidates)
	}
	return h.line == other.line && len(h.cells) > len(other.cells)
}

func matchHeaders(cells []string, asked Columns) map[Field][]int {
	folded := make([]string, len(cells))
	for i, cell := range cells {
		folded[i] = foldHeader(cell)
	}
	candidates := map[Field][]int{}
	for _, field := range Fields {
		known := knownHeaders[field]
		if wanted, ok := asked[field]; ok {
			known = []string{foldHeader(wanted)}
		}
		for _, name := range known {
			for i := range folded {
				if name != "" && folded[i] == name {
					candidates[field] = append(candidates[field], i)
				}
			}
		}
	}
	return candidates
}

// choose takes for each field the likeliest column that is not empty: NetBox exports all it has,
// used or not.
func (h *header) choose(source string, isFilled []bool) (map[Field]int, error) {
	chosen := map[Field]int{}
	for _, field := range Fields {
		filled := slices.DeleteFunc(slices.Clone(h.candidates[field]), func(i int) bool { return !isFilled[i] })
		switch {
		case len(filled) > 1 && foldHeader(h.cells[filled[0]]) == foldHeader(h.cells[filled[1]]):
			return nil, model.Invalid("", "Columns %d and %d of %s are both headed %q. Rename one.", filled[0]+1, filled[1]+1, source, h.cells[filled[0]])
		case len(filled) > 0:
			chosen[field] = filled[0]
		case field == FieldAddress:
			chosen[field] = h.candidates[field][0]
		}
	}
	maps.DeleteFunc(chosen, func(field Field, i int) bool { return field == FieldIPv6 && i == chosen[FieldAddress] })
	return chosen, nil
}
