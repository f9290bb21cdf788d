// Package cli is the ipam command. It turns flags into calls of package ipam and renders the
// answers; it decides nothing.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
)

// Main runs the command that os.Args names, and returns its exit code.
func Main(version string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// The first signal lets a write settle. A second one ends the process at once.
	context.AfterFunc(ctx, stop)
	return newApp(os.Stdin, os.Stdout, os.Stderr).execute(ctx, version, os.Args[1:])
}

// app is what the commands share.
type app struct {
	stdin *os.File
	// out takes results, and stderr everything else.
	out    *bufio.Writer
	stderr io.Writer
	// screen describes where out ends up.
	screen screen
	store  storeFlags
	json   bool
	// passedOver holds the pools that the command could not read.
	passedOver model.PartialError
}

func newApp(stdin *os.File, stdout, stderr io.Writer) *app {
	return &app{stdin: stdin, out: bufio.NewWriterSize(stdout, 64<<10), stderr: stderr, screen: screenOf(stdout), passedOver: model.PartialError{}}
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
		Use:   "ipam",
		Short: "Inspect, hand out and clean up the addresses of shared pools",
		Long: `Inspect, hand out and clean up the addresses of shared pools.

The store is the provider's: Consul, found by the usual CONSUL_* variables, or the
embedded store in IPAM_FILE. Results go to stdout, and all else to stderr.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 no ips available or over a quota.`,
		Example: `  ipam pools
  ipam whois 10.20.0.57
  ipam claim node --owner prod-eu --name worker-7`,
		Version:       version,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.out)
	root.SetErr(a.stderr)
	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	a.store.register(root)
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, cmd := range commands {
			cmd.GroupID = title
			root.AddCommand(cmd)
		}
	}
	group("Look:", a.poolsCommand(), a.mapCommand(), a.listCommand(), a.whoisCommand(), a.historyCommand())
	group("Follow:", a.watchCommand(), a.serveCommand())
	group("Hold:", a.claimCommand(), a.renewCommand(), a.releaseCommand(), a.adoptCommand(), a.transferCommand())
	group("Clean up:", a.gcCommand(), a.orphansCommand(), a.reconcileCommand())
	group("Keep the store:", a.checkCommand(), a.exportCommand(), a.importCommand(), a.recoverCommand())
	return root
}

// withService makes a command of work on the store. The session ends with it, whatever happens.
func (a *app) withService(work func(context.Context, *ipam.Service) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		service, err := a.store.open(a.stderr)
		if err != nil {
			return err
		}
		defer service.Close()
		if err := cmp.Or(work(cmd.Context(), service), a.reportPassedOver()); err != nil {
			return failure{err}
		}
		return nil
	}
}

// notef tells the user something that is not a result, after the results so far.
func (a *app) notef(format string, args ...any) {
	_ = a.out.Flush() // the writer keeps its error for the last flush
	for line := range strings.SplitSeq(fmt.Sprintf(format, args...), "\n") {
		fmt.Fprintln(a.stderr, visible(strings.ReplaceAll(line, "\t", "  ")))
	}
}
