package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
	exitNoIPs
)

// failure is an error of a command that got as far as its work. Any other is wrong usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func exitCode(err error) int {
	_, failed := errors.AsType[failure](err)
	typed, isTyped := errors.AsType[*model.Error](err)
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, model.ErrNoIPs):
		return exitNoIPs
	case !failed, isTyped && typed.Field != "" && (typed.Code == model.ErrInvalid || typed.Code == model.ErrLimit):
		return exitUsage
	}
	return exitFailed
}

func (a *app) exit(cmd *cobra.Command, err error) int {
	code := exitCode(err)
	if err != nil {
		a.printError(err)
	}
	if code == exitUsage {
		a.notef("See `%s --help`.", cmd.CommandPath())
	}
	return code
}

// printError prints a headline to grep for, and the detail below it.
func (a *app) printError(err error) {
	// An error that cobra has wrapped names the flag, so it is printed whole.
	if typed, ok := errors.AsType[*model.Error](err); ok && typed.Error() == err.Error() {
		a.notef("ipam: %v\n%s", typed.Code, report.Explain(err))
	} else {
		a.notef("ipam: %v", err)
	}
}
