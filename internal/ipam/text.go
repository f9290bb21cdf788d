package ipam

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// The limits. Input past one is refused before any work is done.
const (
	MaxEntries    = 1024
	MaxLabels     = 64
	MaxLabelBytes = 8 << 10
	MaxTextBytes  = 253
	MaxPoolName   = 63
	MaxClaims     = 250_000
	MaxPools      = 5_000
	// maxDefinitionBytes leaves room in one transaction for a head and a parent's claim.
	maxDefinitionBytes = 256 << 10
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_.-"

// CheckPoolName refuses a name that cannot be a key segment.
func CheckPoolName(field, name string) error {
	if name == "" || len(name) > MaxPoolName || strings.Trim(name, nameCharacters) != "" ||
		strings.ContainsAny(name[:1], "_.-") || strings.Contains(name, "..") {
		return invalid(field, `%.100q is not a pool name: use up to %d lower-case letters, digits, _, . and -, starting with a letter or digit, with no "..".`,
			name, MaxPoolName)
	}
	return nil
}

// CheckOwner refuses an owner that is missing or that CheckText refuses.
func CheckOwner(owner string) error {
	if owner == "" {
		return invalid("owner", "A claim needs an owner, such as the name of its cluster.")
	}
	return CheckText("owner", owner)
}

// CheckText refuses an owner, name or namespace that would not read back as the same text.
func CheckText(field, text string) error {
	switch {
	case len(text) > MaxTextBytes:
		return fail(ErrLimit, "The %s has %d bytes, and the limit is %d.", field, len(text), MaxTextBytes).at(field)
	case strings.TrimSpace(text) != text:
		return invalid(field, "The %s %q starts or ends with white space: trim it.", field, text)
	}
	return checkPrintable(field, text, "")
}

// CheckDescription refuses a description that is too long or not printable.
func CheckDescription(text string) error {
	if len(text) > MaxLabelBytes {
		return fail(ErrLimit, "The description has %d bytes, and the limit is %d.", len(text), MaxLabelBytes).at("description")
	}
	return checkPrintable("description", text, "\t\r\n")
}

// Labels are free key-value pairs, for people and selectors.
type Labels map[string]string

// Check refuses labels that are past a limit or not printable.
func (l Labels) Check(field string) error {
	size := 0
	for key, value := range l {
		size += len(key) + len(value)
	}
	if len(l) > MaxLabels || size > MaxLabelBytes {
		return fail(ErrLimit, "There are %d labels of %d bytes in all, and the limit is %d labels and %d bytes.",
			len(l), size, MaxLabels, MaxLabelBytes).at(field)
	}
	for key, value := range l {
		if key == "" {
			return invalid(field, "A label has an empty key.")
		}
		if err := firstError(checkPrintable(field, key, ""), checkPrintable(field, value, "\t\r\n")); err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether l holds every pair of the selector.
func (l Labels) Has(selector Labels) bool {
	for key, want := range selector {
		if got, ok := l[key]; !ok || got != want {
			return false
		}
	}
	return true
}

// String lists the pairs as key=value, in order.
func (l Labels) String() string {
	pairs := make([]string, 0, len(l))
	for _, key := range slices.Sorted(maps.Keys(l)) {
		pairs = append(pairs, key+"="+l[key])
	}
	return strings.Join(pairs, ",")
}

func (l Labels) normalized() Labels {
	if len(l) == 0 {
		return l
	}
	clean := make(Labels, len(l))
	for key, value := range l {
		clean[normalized(key)] = normalized(value)
	}
	return clean
}

// normalized composes accents as Terraform does, so that a shell and a configuration mean
// the same owner by the same letters.
func normalized(text string) string { return norm.NFC.String(text) }

// CheckEntries refuses a list that is past the limit.
func CheckEntries(field string, count int) error {
	if count > MaxEntries {
		return fail(ErrLimit, "There are %d entries in %s, and the limit is %d.", count, field, MaxEntries).at(field)
	}
	return nil
}

func checkPrintable(field, text, allowed string) error {
	isControl := func(r rune) bool {
		return (unicode.IsControl(r) || (r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r))) && !strings.ContainsRune(allowed, r)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		return invalid(field, "%.100q in %s has a control character or is not UTF-8: use printable text.", text, field)
	}
	return nil
}

func firstError(errs ...error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}
