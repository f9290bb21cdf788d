package model

// Severity is how bad a Concern is.
type Severity int

// The severities, in rising order.
const (
	// SeverityNotice is for a change that would succeed, but perhaps not as it was meant.
	SeverityNotice Severity = iota
	// SeverityFails is for a change that may be refused, which loses nothing.
	SeverityFails
	// SeverityDestroys is for a replacement whose second half would be refused.
	SeverityDestroys
)

// Concern is what a forecast holds against a planned change.
type Concern struct {
	Err      *Error
	Severity Severity
	// IsUnchecked is set when Err only says why the store could not be asked.
	IsUnchecked bool
}
