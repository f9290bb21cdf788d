package cli

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
	"golang.org/x/text/width"
)

// screen is what a stream can show. The zero value is a pipe or a file.
type screen struct {
	isTerminal, hasColour bool
	columns               int
}

func screenOf(stream io.Writer) screen {
	file, isFile := stream.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
		return screen{}
	}
	columns, _, _ := term.GetSize(int(file.Fd()))
	return screen{isTerminal: true, hasColour: os.Getenv("NO_COLOR") == "", columns: columns}
}

// style is the parameter of an ANSI escape. It only stresses what the text already says.
type style string

const (
	plain   style = ""
	bold    style = "1"
	faint   style = "2"
	red     style = "31"
	green   style = "32"
	yellow  style = "33"
	blue    style = "94"
	magenta style = "35"
	cyan    style = "36"
)

func (s screen) paint(with style, text string) string {
	if !s.hasColour || with == plain || text == "" {
		return text
	}
	return "\x1b[" + string(with) + "m" + text + "\x1b[0m"
}

// visible spells out whatever a terminal would act on or hide. Joiners stay, since scripts need them.
func visible(text string) string {
	isHidden := func(r rune) bool {
		return r == utf8.RuneError || (!unicode.IsGraphic(r) && !unicode.Is(unicode.Join_Control, r))
	}
	if !strings.ContainsFunc(text, isHidden) {
		return text
	}
	var shown strings.Builder
	for _, r := range text {
		if isHidden(r) {
			shown.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// widthOf is how many columns visible text takes.
func widthOf(text string) (columns int) {
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case r < utf8.RuneSelf:
			columns++
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
