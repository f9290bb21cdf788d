package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/testing/testenv"
)

type demo struct {
	dir      string
	binary   string
	env      []string // names the store
	prepared map[string]*testenv.Runner
}

// state is one use of a directory under examples/global-pools.
type state struct {
	name, cli, example, variables string
}

// atOnce runs "apply" or "destroy" in all the states at the same time, and prints each summary.
func (d demo) atOnce(ctx context.Context, command string, states []state) error {
	var runners []*testenv.Runner
	for _, s := range states {
		runner, err := d.prepare(s)
		if err != nil {
			return err
		}
		runners = append(runners, runner)
	}
	var group errgroup.Group
	for i, runner := range runners {
		group.Go(func() error {
			output, err := runner.Exec(command, "-auto-approve")
			for line := range strings.Lines(output) {
				if strings.Contains(line, "complete! Resources:") {
					fmt.Printf("%-9s %-18s %s", states[i].name, runner.CLI.Name+" "+command, line)
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return context.Cause(ctx)
}

// prepare copies and initialises the state's configuration.
func (d demo) prepare(s state) (*testenv.Runner, error) {
	if runner, ok := d.prepared[s.name]; ok {
		return runner, nil
	}
	root, err := testenv.FindRoot()
	if err != nil {
		return nil, err
	}
	cli, err := testenv.FindCLI(s.cli)
	if err != nil {
		return nil, err
	}
	runner, err := testenv.NewRunner(cli, filepath.Join(d.dir, s.name), d.binary, d.env...)
	if err != nil {
		return nil, err
	}
	example := os.DirFS(filepath.Join(root, "examples", "global-pools", s.example))
	files, err := fs.Glob(example, "*.tf")
	if err != nil {
		return nil, err
	}
	for _, name := range files {
		content, err := fs.ReadFile(example, name)
		if err := errors.Join(err, runner.WriteFile(name, string(content))); err != nil {
			return nil, err
		}
	}
	if err := runner.WriteFile("terraform.tfvars", s.variables); err != nil {
		return nil, err
	}
	d.prepared[s.name] = runner
	_, err = runner.Exec("init")
	return runner, err
}

// ipam runs the command on the demo's own terminal, so that it keeps its colours and width.
func (d demo) ipam(ctx context.Context, args []string) error {
	fmt.Printf("\n$ ipam %s\n", strings.Join(args, " "))
	cmd := exec.CommandContext(ctx, d.binary, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Environ(d.env...), os.Stdout, os.Stderr
	return cmd.Run()
}
