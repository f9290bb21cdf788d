package testenv

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
)

// ProviderSource is the address under which a Runner finds the product.
const ProviderSource = "terraform.local/ipam/ipam"

// RequiredProviders is the block that every configuration needs.
const RequiredProviders = `terraform {
  required_providers {
    ipam = { source = "` + ProviderSource + `" }
  }
}
`

// Runner runs one CLI in one directory, with a home of its own and providers from a local mirror only.
type Runner struct {
	CLI CLI
	Dir string   // the working directory
	Env []string // further NAME=value entries; the last of a name wins

	home string
}

// NewRunner makes a working directory and a home under base, and offers binary as the ipam provider.
func NewRunner(cli CLI, base, binary string, env ...string) (*Runner, error) {
	r := &Runner{CLI: cli, Dir: filepath.Join(base, "work"), Env: env, home: filepath.Join(base, "home")}
	if err := errors.Join(os.MkdirAll(r.Dir, 0o755), r.AddProvider(ProviderSource, Version, binary)); err != nil {
		return nil, err
	}
	config := fmt.Sprintf("disable_checkpoint = true\nprovider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", r.mirror())
	return r, os.WriteFile(r.configFile(), []byte(config), 0o600)
}

func (r *Runner) mirror() string     { return filepath.Join(r.home, "mirror") }
func (r *Runner) configFile() string { return filepath.Join(r.home, "cli.tfrc") }

// AddProvider offers a binary under a source address of the form host/namespace/type.
func (r *Runner) AddProvider(source, version, binary string) error {
	dir := filepath.Join(r.mirror(), source, version, runtime.GOOS+"_"+runtime.GOARCH)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.Symlink(binary, filepath.Join(dir, "terraform-provider-"+filepath.Base(source)+"_v"+version))
}

// WriteFile writes a file below the working directory.
func (r *Runner) WriteFile(name, content string) error {
	path := filepath.Join(r.Dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// Command returns the CLI with the given arguments, not yet started. It never prompts or colours.
func (r *Runner) Command(args ...string) *exec.Cmd {
	cmd := exec.Command(r.CLI.Path, args...)
	cmd.Dir = r.Dir
	cmd.Env = append(Environ(
		"HOME="+r.home, "XDG_CACHE_HOME="+filepath.Join(r.home, ".cache"), "TF_CLI_CONFIG_FILE="+r.configFile(),
		"TF_IN_AUTOMATION=1", "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
	), r.Env...)
	return cmd
}

// Exec runs the CLI to its end and returns its stdout. The error quotes stderr.
func (r *Runner) Exec(args ...string) (string, error) {
	process, err := StartProcess(r.Command(args...))
	if err != nil {
		return "", err
	}
	defer process.Close()
	err = process.Wait()
	return process.Stdout(), err
}

// SignalProvider signals the ipam plugins that this running CLI has started, and fails if there is none.
func (p *Process) SignalProvider(signal syscall.Signal) error {
	output, err := exec.Command("pgrep", "-g", strconv.Itoa(p.group()), "-f", binaryName+"_v").Output()
	if err != nil {
		return fmt.Errorf("finding the provider of process %d: %w", p.PID(), err)
	}
	for field := range strings.FieldsSeq(string(output)) {
		pid, err := strconv.Atoi(field)
		if err != nil {
			return err
		}
		if err := syscall.Kill(pid, signal); err != nil {
			return err
		}
	}
	return nil
}

// Unwrap undoes the CLIs' boxes and line wrapping, leaving single-spaced text.
func Unwrap(diagnostics string) string {
	return strings.Join(strings.Fields(strings.NewReplacer("│", " ", "╷", " ", "╵", " ").Replace(diagnostics)), " ")
}
