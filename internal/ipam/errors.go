package ipam

import (
	"errors"
	"fmt"
	"strings"
)

// Code is the kind of an Error, and its headline. Test for one with errors.Is.
type Code string

// The kinds of failure.
const (
	ErrInvalid        Code = "Invalid input"
	ErrLimit          Code = "Limit exceeded"
	ErrNoIPs          Code = "No ips available"
	ErrNoPool         Code = "No pool can serve this claim"
	ErrPoolNotFound   Code = "Pool not found"
	ErrPoolExists     Code = "Pool already exists"
	ErrPoolLost       Code = "Pool is lost"
	ErrPoolTaken      Code = "Pool name is taken"
	ErrFrozen         Code = "Pool is frozen"
	ErrBusy           Code = "Pool is not ready"
	ErrOverlap        Code = "Pools would overlap"
	ErrStranded       Code = "Pool still has claims there"
	ErrNotOffered     Code = "Address is not offered"
	ErrHeld           Code = "Address is already held"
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
	// Detail is one or more lines of whole sentences.
	Detail string
	// Holder is the claim in the way, for ErrHeld and ErrTaken.
	Holder *Claim
	cause  error
}

func (e *Error) Error() string { return e.Code.Error() + ": " + e.Detail }

// Is matches the error's Code.
func (e *Error) Is(target error) bool { return target == e.Code }

func (e *Error) Unwrap() error { return e.cause }

func fail(code Code, format string, args ...any) *Error {
	return &Error{Code: code, Detail: fmt.Sprintf(format, args...)}
}

func invalid(field, format string, args ...any) *Error {
	return fail(ErrInvalid, format, args...).at(field)
}

func (e *Error) at(field string) *Error {
	e.Field = field
	return e
}

func (e *Error) heldBy(holder *Claim) *Error {
	e.Holder = holder
	return e
}

func (e *Error) because(cause error) *Error {
	e.cause = cause
	return e
}

// listed joins the first few items, and counts the rest.
func listed(items []string, separator string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(items, separator)
	}
	return fmt.Sprintf("%s%sand %d more", strings.Join(items[:shown], separator), separator, len(items)-shown)
}

// detailOf returns what an error says, on one line and without a headline.
func detailOf(err error) string {
	if typed, ok := errors.AsType[*Error](err); ok {
		return strings.ReplaceAll(typed.Detail, "\n", " ")
	}
	return err.Error()
}

// sentenceOf is detailOf for the end of another sentence.
func sentenceOf(err error) string { return strings.TrimSuffix(detailOf(err), ".") }
