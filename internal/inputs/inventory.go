package inputs

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

const (
	maxInventoryBytes = 16 << 20
	maxInventoryLines = 2 * model.MaxClaims
)

// placeholders are what tools print for a machine that has no name or address yet.
var placeholders = []string{"null", "nil", "none", "n/a", "unknown", "undefined", "pending"}

// Inventory is a list of the machines that exist. A machine that it overlooks loses its
// address, so matching is generous, and a line that could be misread stops everything.
type Inventory struct {
	// SavedAt is when a file was written, on this machine's clock. It is zero for an
	// inventory that was taken on request.
	SavedAt time.Time

	source    string
	addresses map[netip.Addr]bool
	// names is true for a name as listed, and false for one with its domain cut back.
	names map[string]bool
	// doubts are the lines that are no plain name or address. Only a claim of exactly that
	// name can explain one.
	doubts []doubt
}

type doubt struct {
	line int
	text string
}

// ReadInventory reads one name or address a line, with blank lines and # comments. source
// names the input in errors.
func ReadInventory(source string, r io.Reader) (*Inventory, error) {
	raw, err := readText(source, r, maxInventoryBytes)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(raw))
	if strings.Count(text, "\n") > maxInventoryLines {
		return nil, model.Errorf(model.ErrLimit, "There are more than %d lines in %s, which is the limit.", maxInventoryLines, source)
	}
	inventory := &Inventory{source: source, addresses: map[netip.Addr]bool{}, names: map[string]bool{}}
	number := 0
	for line := range strings.Lines(text) {
		number++
		inventory.add(number, trimInvisible(line))
	}
	return inventory, nil
}

func (v *Inventory) String() string { return v.source }

func (v *Inventory) add(number int, line string) {
	// A claim's name is free text, and may itself look like a comment or a quotation.
	entry := bareEntry(line)
	v.names[foldName(line)], v.names[foldName(entry)] = true, true
	switch address, err := parseMachine(entry); {
	case entry == "":
	case err != nil:
		v.doubts = append(v.doubts, doubt{line: number, text: entry})
	case address.IsValid():
		v.addresses[address] = true
	default:
		for name, isWhole := range spellings(entry) {
			v.names[name] = v.names[name] || isWhole
		}
	}
}

// bareEntry takes the comment and the quotes off a line.
func bareEntry(line string) string {
	previous := ' '
	for at, r := range line {
		if r == '#' && unicode.IsSpace(previous) {
			line = trimInvisible(line[:at])
			break
		}
		previous = r
	}
	if last := len(line) - 1; last > 1 && line[0] == line[last] && (line[0] == '"' || line[0] == '\'') {
		return line[1:last]
	}
	return line
}

// parseMachine returns the address that an entry is, or the zero Addr for a name.
func parseMachine(entry string) (netip.Addr, error) {
	isOdd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("-_./", r)
	}
	switch hasLetter := strings.ContainsFunc(entry, unicode.IsLetter); {
	case len(entry) > model.MaxTextBytes+1:
		return netip.Addr{}, errors.New("it is longer than a name can be")
	case strings.ContainsFunc(entry, unicode.IsSpace) || strings.ContainsAny(entry, ",;|"):
		return netip.Addr{}, errors.New("it has several columns")
	case strings.Contains(entry, ":") || (!hasLetter && strings.Contains(entry, ".")):
		return parseMachineAddress(entry)
	case slices.Contains(placeholders, foldName(entry)) || strings.Trim(entry, "-_") == "":
		return netip.Addr{}, errors.New("it may stand for a machine that has no name or address yet")
	case strings.ContainsFunc(entry, isOdd) || strings.Contains(entry, ".."):
		return netip.Addr{}, errors.New("it has characters that no host name has")
	}
	if before, _, hasSlash := strings.Cut(entry, "/"); hasSlash {
		if _, err := addrs.ParseAddr(before); err == nil {
			return netip.Addr{}, errors.New("it has more than an address")
		}
	}
	return netip.Addr{}, nil
}

func parseMachineAddress(entry string) (netip.Addr, error) {
	address, err := model.ParseLooseAddress(entry)
	if err != nil {
		return netip.Addr{}, errors.New(model.SentenceOf(err))
	}
	if network, err := addrs.ParsePrefix(entry); err == nil && len(addrs.Reserved(network)) > 0 {
		return netip.Addr{}, fmt.Errorf("it is the network %s, not a machine", network)
	}
	return address, nil
}

// spellings yields a name, and its last part if it is a path such as node/worker-1; then,
// as not whole, each of those with more and more of its domain left off.
func spellings(name string) iter.Seq2[string, bool] {
	name = strings.TrimRight(foldName(name), "./")
	return func(yield func(string, bool) bool) {
		for _, whole := range slices.Compact([]string{name, name[strings.LastIndex(name, "/")+1:]}) {
			for end := len(whole); end > 0; end = strings.LastIndex(whole[:end], ".") {
				if !yield(whole[:end], end == len(whole)) {
					return
				}
			}
		}
	}
}

// Lists reports whether the claim's name or one of its addresses is in the inventory. A
// short name matches a full one on either side; two different domains do not match.
func (v *Inventory) Lists(c *model.Claim) bool {
	for name, isWhole := range spellings(c.Name) {
		if listedWhole, listed := v.names[name]; listedWhole || (listed && isWhole) {
			return true
		}
	}
	return v.names[foldName(trimInvisible(c.Name))] || slices.ContainsFunc(c.Blocks, func(block netip.Prefix) bool { return v.addresses[block.Addr()] })
}

// CheckDoubts refuses the first doubtful line that is not the name of one of the claims.
func (v *Inventory) CheckDoubts(claims []model.Claim) error {
	known := map[string]bool{}
	for i := range claims {
		known[foldName(claims[i].Name)] = true
	}
	for _, d := range v.doubts {
		if _, why := parseMachine(d.text); !known[foldName(d.text)] {
			return model.Invalid("", "Line %d of %s, %.100q, could be misread: %v. Nothing was freed.\n"+
				"Give one machine's name or address a line, and start a comment with #.", d.line, v.source, d.text, why)
		}
	}
	return nil
}

func foldName(name string) string { return strings.ToLower(strings.ToUpper(norm.NFKC.String(name))) }

func trimInvisible(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) })
}
