package model

import (
	"errors"
	"maps"
	"slices"
)

// PartialError holds, by name, the pools that a call had to pass over because they are closed,
// damaged or from a newer release. The results that come with it are those of all the others.
type PartialError map[string]error

func (p PartialError) Error() string { return p.Unwrap()[0].Error() }

// Unwrap returns each pool's error, in the order of their names.
func (p PartialError) Unwrap() (errs []error) {
	for _, pool := range slices.Sorted(maps.Keys(p)) {
		errs = append(errs, p[pool])
	}
	return errs
}

// Absorb records an error that concerns only the pool, and returns any other.
func (p PartialError) Absorb(pool string, err error) error {
	if errors.Is(err, ErrBusy) || errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewerFormat) {
		p[pool] = err
		return nil
	}
	return err
}

// Merge takes in another PartialError, and returns any other error.
func (p PartialError) Merge(err error) error {
	if other, ok := errors.AsType[PartialError](err); ok {
		maps.Copy(p, other)
		return nil
	}
	return err
}

// OrNil returns nil if no pool was passed over.
func (p PartialError) OrNil() error {
	if len(p) == 0 {
		return nil
	}
	return p
}

// IsFatal reports whether a call failed, and did not merely pass over some pools.
func IsFatal(err error) bool { return PartialError{}.Merge(err) != nil }
