package inputs

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"net/netip"
	"slices"
	"strings"
	"unicode"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// The limits of a sheet.
const (
	MaxSheetRows  = 100_000
	maxSheetBytes = 32 << 20
	maxLineBytes  = 256 << 10
)

// Sheet is a CSV file of addresses that are in use.
type Sheet struct {
	// Columns are those that were read.
	Columns Columns
	// Rows has one for each address, and for each line that could not be read.
	Rows []Row
}

// Row is an address and what its line says of it. What the line leaves open is empty.
type Row struct {
	Line        int
	Block       netip.Prefix
	Name, Owner string
	Kind        model.Kind
	// Err is why the line could not be read.
	Err error
}

// ReadSheet reads CSV as a spreadsheet, NetBox or phpIPAM saves it. asked overrides the headers
// that it knows. source names the input in errors.
func ReadSheet(source string, r io.Reader, asked Columns) (*Sheet, error) {
	text, err := readText(source, r, maxSheetBytes)
	if err != nil {
		return nil, err
	}
	endLinesWithLF(text)
	for line := range bytes.Lines(text) {
		if len(line) > maxLineBytes {
			return nil, model.Errorf(model.ErrLimit, "A line of %s is longer than %d KiB, which is the limit.", source, maxLineBytes>>10)
		}
	}
	h, err := findHeader(source, text, asked)
	if err != nil {
		return nil, err
	}
	s := &sheetReader{source: source, text: text, header: h}
	if err := s.chooseColumns(); err != nil {
		return nil, err
	}
	return s.read()
}

// endLinesWithLF mends the lone CRs of old Macs, in place. Package csv takes care of CRLF.
func endLinesWithLF(text []byte) {
	for i, b := range text {
		if b == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			text[i] = '\n'
		}
	}
}

type sheetReader struct {
	source  string
	text    []byte
	header  *header
	columns map[Field]int
}

// eachRecord visits the records that have something in them, but for the header and its repeats.
func (s *sheetReader) eachRecord(visit func(line int, cells []string) error) error {
	r := newCSVReader(s.text, s.header.separator)
	r.ReuseRecord = true
	for seen := 0; seen <= 10*MaxSheetRows; seen++ {
		cells, err := r.Read()
		broken, isBroken := errors.AsType[*csv.ParseError](err)
		switch {
		case isBroken && broken.Line < s.header.line:
			continue // a title need not be CSV
		case isBroken:
			// Reading on could take the next rows for the rest of this cell.
			return model.Invalid("", "Line %d of %s has a quotation mark out of place.\nPut the whole cell in quotation marks, and double those inside it.", broken.StartLine, s.source)
		case err != nil:
			return nil // the end of the text
		}
		line, _ := r.FieldPos(0)
		if slices.Equal(cells, s.header.cells) || !slices.ContainsFunc(cells, hasValue) {
			continue
		}
		if err := visit(line, cells); err != nil {
			return err
		}
	}
	return s.tooLong()
}

func (s *sheetReader) tooLong() error {
	return model.Errorf(model.ErrLimit, "There are more than %d rows in %s, which is the limit. Split the file.", MaxSheetRows, s.source)
}

// valueOf returns a cell's text. A lone dash is how tables show an empty cell.
func valueOf(cell string) string {
	if cell = trimInvisible(cell); cell == "-" || cell == "–" || cell == "—" {
		return ""
	}
	return cell
}

func hasValue(cell string) bool { return valueOf(cell) != "" }

func (s *sheetReader) chooseColumns() error {
	isFilled := make([]bool, len(s.header.cells))
	err := s.eachRecord(func(line int, cells []string) error {
		for i := range min(len(cells), len(isFilled)) {
			isFilled[i] = isFilled[i] || (line > s.header.line && hasValue(cells[i]))
		}
		return nil
	})
	if err == nil {
		s.columns, err = s.header.choose(s.source, isFilled)
	}
	return err
}

func (s *sheetReader) read() (*Sheet, error) {
	sheet := &Sheet{Columns: Columns{}}
	for field, i := range s.columns {
		sheet.Columns[field] = trimInvisible(s.header.cells[i])
	}
	err := s.eachRecord(func(line int, cells []string) error {
		if sheet.Rows = append(sheet.Rows, s.rowsOf(line, cells)...); len(sheet.Rows) > MaxSheetRows {
			return s.tooLong()
		}
		return nil
	})
	if err == nil && len(sheet.Rows) == 0 {
		err = model.Invalid("", "In %s there are no rows below the header.", s.source)
	}
	return sheet, err
}

func (s *sheetReader) cell(cells []string, field Field) string {
	if i, ok := s.columns[field]; ok && i < len(cells) {
		// The copy lets the rest of the line go.
		return strings.Clone(model.Normalize(valueOf(cells[i])))
	}
	return ""
}

func (s *sheetReader) rowsOf(line int, cells []string) (rows []Row) {
	if line < s.header.line {
		if err := s.checkTitle(cells); err != nil {
			return []Row{{Line: line, Err: err}}
		}
		return nil
	}
	row := Row{Line: line, Name: s.cell(cells, FieldName), Owner: s.cell(cells, FieldOwner)}
	texts := append(splitAddresses(s.cell(cells, FieldAddress)), splitAddresses(s.cell(cells, FieldIPv6))...)
	row.Kind, row.Err = s.kindOf(s.cell(cells, FieldKind))
	switch width := len(s.header.cells); {
	case slices.ContainsFunc(cells[min(width, len(cells)):], hasValue):
		row.Err = model.Invalid("", "It has more cells than the header's %d. Put a cell that holds a %q in quotation marks.", width, s.header.separator)
	case len(texts) == 0 && slices.ContainsFunc(cells, isHostAddress):
		row.Err = model.Invalid("", "It has an address, but not in the column %q.", s.header.cells[s.columns[FieldAddress]])
	case len(texts) == 0 && row.Name == "":
		return nil
	case len(texts) == 0:
		row.Err = model.Invalid("", "%.100q has no address. Fill it in, or delete the line.", row.Name)
	}
	if row.Err = cmp.Or(row.Err, model.CheckText("name", row.Name), model.CheckText("owner", row.Owner)); row.Err != nil {
		return []Row{{Line: line, Err: row.Err}}
	}
	for _, text := range texts {
		one := row
		one.Block, one.Kind, one.Err = parseBlock(text, row.Kind)
		rows = append(rows, one)
	}
	return rows
}

// checkTitle refuses a row that sorting has moved above the header. phpIPAM puts the subnet there, alone.
func (s *sheetReader) checkTitle(cells []string) error {
	text := s.cell(cells, FieldAddress)
	_, kind, err := parseBlock(text, "")
	if err != nil || (kind == model.KindPrefix && !slices.ContainsFunc(cells[1:], hasValue)) {
		return nil
	}
	return model.Invalid("", "%q stands above the header. Move the line below it, or delete it.", text)
}

func isHostAddress(text string) bool {
	_, kind, err := parseBlock(text, "")
	return err == nil && kind != model.KindPrefix
}

// splitAddresses returns the addresses of a cell that lists several, and any other cell whole.
func splitAddresses(cell string) []string {
	parts := strings.FieldsFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == ',' || r == ';' })
	// 10.0.0.5 255.255.255.0 is one address.
	isNoAddress := func(part string) bool { return strings.HasPrefix(part, "255.") || !isHostAddress(part) }
	if cell != "" && (len(parts) < 2 || slices.ContainsFunc(parts, isNoAddress)) {
		return []string{cell}
	}
	return parts
}

// parseBlock reads 10.0.0.5/24 as one address, and 10.0.0.0/24, which no host has, as a prefix.
func parseBlock(text string, kind model.Kind) (netip.Prefix, model.Kind, error) {
	network, err := addrs.ParsePrefix(text)
	switch isNetwork := err == nil && len(addrs.Reserved(network)) > 0; {
	case kind == model.KindPrefix && err != nil:
		return netip.Prefix{}, kind, model.Invalid("", "%v.", err)
	case kind == model.KindPrefix, kind == "" && isNetwork:
		return network, model.KindPrefix, nil
	case isNetwork:
		return netip.Prefix{}, kind, model.Invalid("", "%s is a network, and not the address of a %s.", network, kind)
	}
	address, err := model.ParseLooseAddress(text)
	return addrs.Host(address), kind, err
}

// sharedRoles are NetBox's roles of an address that moves between hosts.
var sharedRoles = []string{"anycast", "vrrp", "hsrp", "glbp", "carp"}

func (s *sheetReader) kindOf(text string) (model.Kind, error) {
	if text == "" {
		return "", nil
	}
	if slices.Contains(sharedRoles, strings.ToLower(text)) {
		return model.KindVIP, nil
	}
	kind, err := model.ParseKind(strings.ReplaceAll(text, " ", "_"))
	if err != nil && foldHeader(s.header.cells[s.columns[FieldKind]]) == roleHeader {
		return "", nil
	}
	return kind, err
}
