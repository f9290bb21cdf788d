package store

import (
	"errors"
	"fmt"
)

// ErrConflict means that a version had moved or the lock was busy. It does not prove that
// nothing was written: an agent or proxy may have sent the transaction twice.
var ErrConflict = errors.New("another writer came first")

// UnavailableError is a failure that may pass.
type UnavailableError struct {
	Cause error
	// NotSent is set when the request is known not to have run.
	NotSent bool
}

func (e *UnavailableError) Error() string { return e.Cause.Error() }
func (e *UnavailableError) Unwrap() error { return e.Cause }

// Right is something that a token can be allowed.
type Right int

// The rights that a request can lack.
const (
	ReadKey Right = iota
	// ListKeys is needed beside ReadKey where Consul has acl.enable_key_list_policy.
	ListKeys
	WriteKey
	FireEvent
	WriteSession
	// ValidToken is lacking when the store does not know the token at all.
	ValidToken
)

// DeniedError says that the token lacks a right. Nothing was written.
type DeniedError struct {
	Right Right
	// Key is the key, the tree or the name of the event.
	Key string
}

func (e *DeniedError) Error() string { return fmt.Sprintf("permission denied %s", e.Key) }

// IsTransient reports whether the same request may succeed later.
func IsTransient(err error) bool {
	_, ok := errors.AsType[*UnavailableError](err)
	return ok
}

// NothingWritten reports whether a failed Commit is known to have had no effect.
func NothingWritten(err error) bool {
	if unavailable, ok := errors.AsType[*UnavailableError](err); ok {
		return unavailable.NotSent
	}
	_, denied := errors.AsType[*DeniedError](err)
	return denied
}
