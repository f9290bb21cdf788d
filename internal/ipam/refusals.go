package ipam

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"terraform-provider-ipam/internal/model"
)

// refusals is why the candidates of a claim were passed over.
type refusals struct {
	full   []*shortage
	frozen []string
	// held and quota are the first refusal of their kind, and other the first of a pool that cannot be used at all.
	held, quota, other error
	reasons            []string
}

// passOver records an answer after which another pool may be tried, and reports whether it was one.
func (r *refusals) passOver(pool string, err error) bool {
	var code model.Code
	if typed, ok := errors.AsType[*model.Error](err); ok {
		code = typed.Code
	}
	switch code {
	case model.ErrHeld:
		// A selected child pool may offer what its parent has delegated.
		r.held = err
		return true
	case model.ErrFrozen:
		r.frozen = append(r.frozen, pool)
	case model.ErrQuota:
		r.quota = cmp.Or(r.quota, err)
	case model.ErrRecovering, model.ErrBusy, model.ErrDamaged, model.ErrNewerFormat:
		r.other = cmp.Or(r.other, err)
	default:
		short := shortageOf(err)
		if short != nil {
			r.full = append(r.full, short)
		}
		return short != nil
	}
	r.reasons = append(r.reasons, fmt.Sprintf("%s (%s)", pool, code))
	return true
}

// explainRefusals returns the answer that is most likely to be the one to act on.
func (s *Service) explainRefusals(ctx context.Context, r *refusals) error {
	switch err := cmp.Or(r.held, r.quota, r.other); {
	case err != nil:
		return err
	case len(r.full) == 0:
		return model.Frozen(r.frozen...)
	}
	return s.noIPs(ctx, r.full, r.reasons)
}
