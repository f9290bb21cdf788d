package model

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"terraform-provider-ipam/internal/addrs"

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
	// MaxDefinitionBytes leaves room in one transaction for a head and a parent's claim.
	MaxDefinitionBytes = 256 << 10
)

const nameCharacters = "abcdefghijklmnopqrstuvwxyz0123456789_.-"

// CheckPoolName refuses a name that cannot be a key segment.
func CheckPoolName(field, name string) error {
	if name == "" || len(name) > MaxPoolName || strings.Trim(name, nameCharacters) != "" ||
		strings.ContainsAny(name[:1], "_.-") || strings.Contains(name, "..") {
		return Invalid(field, `%.100q is not a pool name: use up to %d lower-case letters, digits, _, . and -, starting with a letter or digit, with no "..".`,
			name, MaxPoolName)
	}
	return nil
}

// CheckOwner refuses an owner that is missing or that CheckText refuses.
func CheckOwner(owner string) error {
	if owner == "" {
		return Invalid("owner", "A claim needs an owner, such as the name of its cluster.")
	}
	return CheckText("owner", owner)
}

// CheckText refuses an owner, name or namespace that would not read back as the same text.
func CheckText(field, text string) error {
	switch {
	case len(text) > MaxTextBytes:
		return Errorf(ErrLimit, "The %s has %d bytes, and the limit is %d.", field, len(text), MaxTextBytes).At(field)
	case strings.TrimSpace(text) != text:
		return Invalid(field, "The %s %q starts or ends with white space: trim it.", field, text)
	}
	return checkPrintable(field, text, "")
}

// CheckDescription refuses a description that is too long or not printable.
func CheckDescription(text string) error {
	if len(text) > MaxLabelBytes {
		return Errorf(ErrLimit, "The description has %d bytes, and the limit is %d.", len(text), MaxLabelBytes).At("description")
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
		return Errorf(ErrLimit, "There are %d labels of %d bytes in all, and the limit is %d labels and %d bytes.",
			len(l), size, MaxLabels, MaxLabelBytes).At(field)
	}
	for key, value := range l {
		if key == "" {
			return Invalid(field, "A label has an empty key.")
		}
		if err := cmp.Or(checkPrintable(field, key, ""), checkPrintable(field, value, "\t\r\n")); err != nil {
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

// Normalized returns the labels with Normalize applied.
func (l Labels) Normalized() Labels {
	if len(l) == 0 {
		return l
	}
	clean := make(Labels, len(l))
	for key, value := range l {
		clean[Normalize(key)] = Normalize(value)
	}
	return clean
}

// Normalize composes accents as Terraform does, so that a shell and a configuration mean
// the same owner by the same letters.
func Normalize(text string) string { return norm.NFC.String(text) }

// CheckEntries refuses a list that is past the limit.
func CheckEntries(field string, count int) error {
	if count > MaxEntries {
		return Errorf(ErrLimit, "There are %d entries in %s, and the limit is %d.", count, field, MaxEntries).At(field)
	}
	return nil
}

func checkPrintable(field, text, allowed string) error {
	isControl := func(r rune) bool {
		return (unicode.IsControl(r) || (r >= utf8.RuneSelf && unicode.Is(unicode.Bidi_Control, r))) && !strings.ContainsRune(allowed, r)
	}
	if !utf8.ValidString(text) || strings.ContainsFunc(text, isControl) {
		return Invalid(field, "%.100q in %s has a control character or is not UTF-8: use printable text.", text, field)
	}
	return nil
}

// ParseLooseAddress reads an address that may carry a prefix length, as in 10.0.0.5/24.
func ParseLooseAddress(text string) (netip.Addr, error) {
	bare, length, hasLength := strings.Cut(text, "/")
	a, err := addrs.ParseAddr(bare)
	if err == nil && hasLength {
		_, err = addrs.ParsePrefix(addrs.FamilyOf(a).Space().From().String() + "/" + length)
		if err != nil {
			return netip.Addr{}, Invalid("address", "%.100q needs a prefix length from 0 to %d after the /.", text, a.BitLen())
		}
	}
	if err != nil {
		return netip.Addr{}, Invalid("address", "%v.", err)
	}
	return a, nil
}

// CleanKeyPrefix returns the prefix without outer spaces and slashes, or the default for none.
func CleanKeyPrefix(text string) (string, error) {
	prefix := strings.Trim(cmp.Or(strings.TrimSpace(text), DefaultKeyPrefix), "/")
	for segment := range strings.SplitSeq(prefix, "/") {
		if strings.Trim(segment, ".") == "" || strings.Contains(segment, "..") || strings.Trim(strings.ToLower(segment), nameCharacters) != "" ||
			len(strings.ToLower(segment)) != len(segment) || len(prefix) > MaxTextBytes {
			return "", Invalid("key_prefix", "%.100q is not a key prefix: use up to %d letters, digits, _, . and -, with single slashes between parts and no \"..\".",
				text, MaxTextBytes)
		}
	}
	return prefix, nil
}

// DefaultKeyPrefix is where a store keeps the pools unless told otherwise.
const DefaultKeyPrefix = "ipam"
