package model

import (
	"crypto/rand"
	"encoding/base32"
	"strings"
)

// Serial is the random part of an ID.
type Serial [10]byte

// ID is a claim's identity: its pool and 80 random bits. The zero ID is no claim.
type ID struct {
	pool   string
	serial Serial
}

var serialEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// ParseID reads what ID.String wrote.
func ParseID(text string) (ID, error) {
	clean := strings.ToLower(strings.TrimSpace(text))
	pool, rest, _ := strings.Cut(clean, ":")
	serial, ok := ParseSerial(rest)
	if !ok || CheckPoolName("", pool) != nil {
		return ID{}, Invalid("id", "%.100q is not the id of a claim, which looks like lan:k3j4h5g6f7d2s3a4.", text)
	}
	return ID{pool: pool, serial: serial}, nil
}

// NewID returns the id of a claim in a pool.
func NewID(pool string, serial Serial) ID { return ID{pool: pool, serial: serial} }

// Serial tells the claim from the others of its pool.
func (id ID) Serial() Serial { return id.serial }

// Pool is the name of the pool that the claim is in.
func (id ID) Pool() string { return id.pool }

// IsZero reports whether the ID names no claim.
func (id ID) IsZero() bool { return id == ID{} }

func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	return id.pool + ":" + id.serial.String()
}

// MarshalText writes the ID as String does.
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText reads an ID as ParseID does.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// NewSerial returns 80 random bits.
func NewSerial() (serial Serial) {
	_, _ = rand.Read(serial[:]) // never fails
	return serial
}

func (s Serial) String() string { return serialEncoding.EncodeToString(s[:]) }

// ParseSerial reads what Serial.String wrote.
func ParseSerial(text string) (serial Serial, ok bool) {
	if len(text) != serialEncoding.EncodedLen(len(serial)) {
		return serial, false
	}
	n, err := serialEncoding.Decode(serial[:], []byte(text))
	return serial, err == nil && n == len(serial)
}
