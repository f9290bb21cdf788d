package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

// maxNotes bounds what one command says about single claims on stderr.
const maxNotes = 20

// freeing is a way to free claims: Service.Collect or Service.FreeWithChildren.
type freeing func(ctx context.Context, judged []model.Claim, progress func()) []model.Outcome

// preview prints what --yes would free.
func (a *app) preview(service *ipam.Service, claims []model.Claim) error {
	err := a.printClaims(claims, service.Now())
	if len(claims) > 0 {
		a.notef("Would free %s. Nothing was changed: add --yes to do it.", report.Plural(len(model.Flatten(claims)), "claim"))
	}
	return err
}

// free frees the claims, and prints the ones that went. It returns how many were spared.
func (a *app) free(ctx context.Context, service *ipam.Service, with freeing, claims []model.Claim) (spared int, err error) {
	step, stop := a.progress("Freeing claims", len(claims))
	outcomes := with(ctx, claims, step)
	stop()
	return a.printFreed(service, outcomes)
}

func (a *app) printFreed(service *ipam.Service, outcomes []model.Outcome) (spared int, err error) {
	return a.printOutcomes(service, outcomes, "Freed", model.ErrTouched, model.ErrHasChild, model.ErrRecovering)
}

// printOutcomes prints the claims that the work was done on, says why others were passed over
// for one of the expected reasons, and returns the first other error.
func (a *app) printOutcomes(service *ipam.Service, outcomes []model.Outcome, did string, expected ...model.Code) (passed int, err error) {
	var (
		done   = make([]model.Claim, 0, len(outcomes))
		notes  []string
		failed int
	)
	for _, o := range outcomes {
		switch {
		case o.Err == nil:
			done = append(done, o.Claim)
		case slices.ContainsFunc(expected, func(code model.Code) bool { return errors.Is(o.Err, code) }):
			if passed++; len(notes) < maxNotes && !slices.Contains(notes, report.Explain(o.Err)) {
				notes = append(notes, report.Explain(o.Err))
			}
		default:
			if failed++; err == nil {
				err = o.Err
			}
		}
	}
	if printErr := a.printClaims(done, service.Now()); err == nil {
		err = printErr
	}
	for _, note := range notes {
		a.notef("%s", note)
	}
	summary := did + " " + report.Plural(len(model.Flatten(done)), "claim")
	if passed > 0 {
		summary += fmt.Sprintf(", passed over %d", passed)
	}
	if failed > 0 {
		summary += fmt.Sprintf(", failed on %d", failed)
	}
	if len(outcomes) > 0 {
		a.notef("%s.", summary)
	}
	return passed, err
}
