// Command chaos makes the long fault run and prints its figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/signal"
	"syscall"
	"time"

	"terraform-provider-ipam/internal/testing/chaos"
	"terraform-provider-ipam/internal/testing/testenv"
)

func main() {
	chaos.ServeIfClient()
	var options chaos.Options
	flag.Uint64Var(&options.Seed, "seed", 0, "fixes the order of faults and operations (default: random)")
	flag.IntVar(&options.Clients, "clients", 16, "client processes")
	flag.IntVar(&options.Operations, "operations", 100_000, "the least number of operations")
	flag.IntVar(&options.Faults, "faults", 400, "the number of faults")
	flag.IntVar(&options.Restores, "restores", 0, "the number of snapshots that are restored")
	flag.Parse()
	if flag.NArg() > 0 || options.Clients < 2 || options.Operations < 0 || options.Faults < 0 || options.Restores < 0 {
		fmt.Fprintln(os.Stderr, "chaos takes no arguments, at least 2 clients, and no negative count; -h lists its flags")
		os.Exit(2)
	}
	if options.Seed == 0 {
		options.Seed = 1 + rand.Uint64N(1_000_000)
	}
	if err := run(options); err != nil {
		fmt.Fprintf(os.Stderr, "chaos -seed %d: %v\n", options.Seed, err)
		os.Exit(1)
	}
}

func run(options chaos.Options) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	removeCache, err := testenv.IsolateCache()
	if err != nil {
		return err
	}
	defer removeCache()
	started := time.Now()
	options.Progress = func(operations, faults int) {
		if faults%max(options.Faults/20, 1) == 0 {
			fmt.Fprintf(os.Stderr, "%6s: %d operations, %d faults\n", time.Since(started).Round(time.Second), operations, faults)
		}
	}
	report, err := chaos.Run(ctx, options)
	if err != nil {
		return err
	}
	fmt.Print(report)
	if !report.Passed() {
		return fmt.Errorf("%d promises were broken", len(report.Impossible)+len(report.Violations))
	}
	return nil
}
