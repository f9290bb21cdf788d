// Package cli is the ipam command. It turns flags into calls of package ipam and renders the
// answers; it decides nothing.
package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
)

// softMemoryLimit makes the collector work harder before a pool of 100,000 claims costs 256 MB.
const softMemoryLimit = 192 << 20

// Main runs the command that os.Args names, and returns its exit code.
func Main(version string) int {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(softMemoryLimit)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets a write settle. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	return newApp(os.Stdin, os.Stdout, os.Stderr).execute(ctx, version, os.Args[1:])
}

// app is what the commands share.
type app struct {
	stdin io.Reader
	// out takes results, and stderr everything else.
	out    *bufio.Writer
	stderr io.Writer
	store  storeFlags
}

func newApp(stdin io.Reader, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, out: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr}
}

func (a *app) execute(ctx context.Context, version string, args []string) int {
	root := a.rootCommand(version)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if flushErr := a.out.Flush(); err == nil && flushErr != nil {
		err = failure{flushErr}
	}
	return a.exit(cmd, err)
}

func (a *app) rootCommand(version string) *cobra.Command {
	root := &cobra.Command{
		Use:           "ipam",
		Short:         "Hand out, inspect and clean up addresses in shared pools",
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.stderr)
	a.store.register(root.PersistentFlags())
	root.AddCommand(a.whoisCommand())
	return root
}

// withService makes a command of work on the store. The session ends with it, whatever happens.
func (a *app) withService(work func(ctx context.Context, service *ipam.Service, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		service, err := a.store.open()
		if err != nil {
			return err
		}
		defer service.Close()
		if err := work(cmd.Context(), service, args); err != nil {
			return failure{err}
		}
		return nil
	}
}
