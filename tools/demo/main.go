// Command demo applies examples/global-pools in a temporary directory: a
// platform, then two clusters at once, one on Terraform and one on OpenTofu.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"terraform-provider-ipam/internal/testing/testenv"
)

func main() {
	store := flag.String("store", "file", `"file" for the embedded store, or "consul" for a local agent`)
	flag.Parse()
	if err := run(*store); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(store string) error {
	// Taking SIGPIPE lets `make demo | head` clean up too.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	removeCache, err := testenv.IsolateCache()
	if err != nil {
		return err
	}
	defer removeCache()
	dir, err := os.MkdirTemp("", "ipam-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	d := demo{dir: dir, prepared: map[string]*testenv.Runner{}}
	switch store {
	case "file":
		heading("Using the embedded store, in a temporary file")
		d.env = []string{"IPAM_FILE=" + filepath.Join(dir, "ipam.db")}
	case "consul":
		heading("Starting a Consul agent on loopback")
		agent, err := testenv.StartConsul()
		if err != nil {
			return err
		}
		defer agent.Close()
		d.env = agent.Env()
	default:
		return fmt.Errorf("STORE is %q; use file or consul", store)
	}

	heading("Building the provider")
	if d.binary, err = testenv.BuildBinary(); err != nil {
		return err
	}
	return d.play(ctx)
}

func (d demo) play(ctx context.Context) error {
	platform := state{name: "platform", cli: "terraform", example: "platform"}
	prod := state{name: "prod", cli: "terraform", example: "cluster", variables: `cluster = "prod"`}
	staging := state{name: "staging", cli: "tofu", example: "cluster", variables: `cluster = "staging"`}

	for _, step := range []struct {
		title   string
		command string
		states  []state
		show    [][]string
	}{
		{"The platform team defines the pools (examples/global-pools/platform)", "apply", []state{platform}, nil},
		{
			"Two clusters apply at the same time, naming no pool and no address (examples/global-pools/cluster)",
			"apply", []state{prod, staging}, [][]string{{"list"}, {"pools"}, {"map", "nodes"}},
		},
		{
			"Destroying staging frees its addresses; prod keeps its own",
			"destroy", []state{staging}, [][]string{{"list"}, {"pools"}, {"map", "nodes"}},
		},
	} {
		heading(step.title)
		if err := d.atOnce(ctx, step.command, step.states); err != nil {
			return err
		}
		for _, args := range step.show {
			if err := d.ipam(ctx, args); err != nil {
				return err
			}
		}
	}
	heading("Done. `make install` puts the provider and the ipam command on this machine")
	return nil
}

func heading(title string) { fmt.Printf("\n== %s\n", title) }
