package model

import (
	"errors"
	"fmt"
	"strings"
)

// Code is the kind of an Error, and its headline. Test for one with errors.Is.
type Code string

// The kinds of failure.
const (
	ErrInvalid      Code = "Invalid input"
	ErrLimit        Code = "Limit exceeded"
	ErrNoIPs        Code = "No ips available"
	ErrNoPool       Code = "No pool can serve this claim"
	ErrPoolNotFound Code = "Pool not found"
	ErrPoolExists   Code = "Pool already exists"
	ErrPoolLost     Code = "Pool is lost"
	ErrPoolTaken    Code = "Pool name is taken"
	ErrFrozen       Code = "Pool is frozen"
	ErrRecovering   Code = "Pool is recovering"
	// ErrQuota is also an ErrNoIPs.
	ErrQuota          Code = "Quota exceeded"
	ErrWrongStore     Code = "Claim is not from this store"
	ErrNoStore        Code = "There is no store"
	ErrNoHistory      Code = "History does not tell"
	ErrBusy           Code = "Pool is not ready"
	ErrOverlap        Code = "Pools would overlap"
	ErrStranded       Code = "Pool still has claims there"
	ErrNotOffered     Code = "Address is not offered"
	ErrHeld           Code = "Address is already held"
	ErrPinRace        Code = "Address may be picked first"
	ErrTaken          Code = "Claim is taken"
	ErrClaimNotFound  Code = "Claim not found"
	ErrDiffers        Code = "Claim exists with other settings"
	ErrTouched        Code = "Claim was used meanwhile"
	ErrHasChild       Code = "Prefix has a child pool"
	ErrDamaged        Code = "Stored data is damaged"
	ErrNewerFormat    Code = "Stored data is from a newer release"
	ErrDenied         Code = "Permission denied"
	ErrUnavailable    Code = "Store is unavailable"
	ErrInterrupted    Code = "Interrupted"
	ErrUnknownOutcome Code = "Outcome is unknown"
)

func (c Code) Error() string { return strings.ToLower(string(c[:1])) + string(c[1:]) }

// Error says what happened, to what, and what to do next.
type Error struct {
	Code Code
	// Field is the argument at fault, as Terraform spells it, if one is.
	Field string
	// Detail is one or more lines of whole sentences, which suit every face.
	Detail string
	// Remedy is what to do next, where each face has its own words for that.
	Remedy Remedy
	// Holder is the claim in the way, for ErrHeld and ErrTaken.
	Holder *Claim
	cause  error
}

func (e *Error) Error() string { return e.Code.Error() + ": " + e.Detail }

// Is matches the error's Code.
func (e *Error) Is(target error) bool {
	return target == e.Code || (target == ErrNoIPs && e.Code == ErrQuota)
}

func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an Error of the given kind.
func Errorf(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns an ErrInvalid about one field.
func Invalid(field, format string, args ...any) *Error {
	return Errorf(ErrInvalid, format, args...).At(field)
}

// At names the field at fault.
func (e *Error) At(field string) *Error {
	e.Field = field
	return e
}

// HeldBy names the claim in the way.
func (e *Error) HeldBy(holder *Claim) *Error {
	e.Holder = holder
	return e
}

// Because wraps a cause.
func (e *Error) Because(cause error) *Error {
	e.cause = cause
	return e
}

// JoinFew joins the first few items, and counts the rest.
func JoinFew(items []string, separator string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:shown], separator), separator, len(items)-shown)
}

// DetailOf returns what an error says, on one line and without a headline.
func DetailOf(err error) string {
	if typed, ok := errors.AsType[*Error](err); ok {
		return strings.ReplaceAll(typed.Detail, "\n", " ")
	}
	return err.Error()
}

// SentenceOf is DetailOf for the end of another sentence.
func SentenceOf(err error) string { return strings.TrimSuffix(DetailOf(err), ".") }
