package ipam

import (
	"crypto/rand"
	"encoding/base32"
	"strings"

	"terraform-provider-ipam/internal/occupancy"
)

// ID is a claim's identity: its pool and 80 random bits. The zero ID is no claim.
type ID struct {
	pool   string
	serial occupancy.Holder
}

var serialEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// ParseID reads what ID.String wrote.
func ParseID(text string) (ID, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	pool, rest, _ := strings.Cut(clean, ":")
	serial, ok := parseSerial(rest)
	if !ok || CheckPoolName("", pool) != nil {
		return ID{}, invalid("id", "%.100q is not the id of a claim, which looks like lan:k3j4h5g6f7d2s3a4.", text)
	}
	return ID{pool: pool, serial: serial}, nil
}

// Pool is the name of the pool that the claim is in.
func (id ID) Pool() string { return id.pool }

// IsZero reports whether the ID names no claim.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	return id.pool + ":" + formatSerial(id.serial)
}

// MarshalText writes the ID as String does.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads an ID as ParseID does.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

func newSerial() (serial occupancy.Holder) {
	_, _ = rand.Read(serial[:]) // never fails
	return serial
}

func formatSerial(serial occupancy.Holder) string { return serialEncoding.EncodeToString(serial[:]) }

func parseSerial(text string) (serial occupancy.Holder, ok bool) {
	if len(text) != serialEncoding.EncodedLen(len(serial)) {
		return serial, false
	}
	n, err := serialEncoding.Decode(serial[:], []byte(text))
	return serial, err == nil && n == len(serial)
}
