package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
)

// failure is an error of a command that was called correctly.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

func (a *app) exit(_ *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	fmt.Fprintln(a.stderr, "ipam:", err)
	if errors.Is(err, ipam.ErrNoIPs) {
		return 3
	} else if _, ok := errors.AsType[failure](err); ok {
		return 1
	}
	return 2
}
