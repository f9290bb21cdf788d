package testenv

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// CLI is Terraform or OpenTofu.
type CLI struct {
	Name string // "terraform" or "tofu"
	Path string
}

// CLIs returns Terraform and OpenTofu, in that order.
func CLIs(t testing.TB) []CLI {
	t.Helper()
	clis, err := FindCLIs()
	check(t, err)
	return clis
}

// EachCLI runs a parallel subtest for each CLI.
func EachCLI(t *testing.T, test func(*testing.T, CLI)) {
	t.Helper()
	for _, cli := range CLIs(t) {
		t.Run(cli.Name, func(t *testing.T) {
			t.Parallel()
			test(t, cli)
		})
	}
}

// FindCLIs finds Terraform and OpenTofu on PATH.
func FindCLIs() ([]CLI, error) {
	var clis []CLI
	for _, name := range []string{"terraform", "tofu"} {
		cli, err := FindCLI(name)
		if err != nil {
			return nil, err
		}
		clis = append(clis, cli)
	}
	return clis, nil
}

// FindCLI finds "terraform" or "tofu" on PATH.
func FindCLI(name string) (CLI, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return CLI{}, missingProgram(err)
	}
	path, err = filepath.Abs(path)
	return CLI{Name: name, Path: path}, err
}
