package testenv

import (
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"
)

// Workspace is a Runner whose methods fail the test, so they belong on the
// test's goroutine. For concurrent runs use Start, or the Runner's Exec.
type Workspace struct {
	*Runner
	t testing.TB
}

// NewWorkspace returns an empty workspace with the built provider on offer. env holds NAME=value entries.
func NewWorkspace(t testing.TB, cli CLI, env ...string) *Workspace {
	t.Helper()
	runner, err := NewRunner(cli, t.TempDir(), Binary(t), env...)
	check(t, err)
	return &Workspace{runner, t}
}

// Write writes a file below the working directory.
func (w *Workspace) Write(name, content string) {
	w.t.Helper()
	check(w.t, w.WriteFile(name, content))
}

// Configure writes main.tf: RequiredProviders, then the given configuration.
func (w *Workspace) Configure(configuration string) {
	w.t.Helper()
	w.Write("main.tf", RequiredProviders+configuration)
}

// Run runs the CLI, which must succeed, and returns its stdout.
func (w *Workspace) Run(args ...string) string {
	w.t.Helper()
	stdout, err := w.Exec(args...)
	if err != nil {
		w.t.Fatalf("%v\n%s", err, stdout)
	}
	return stdout
}

// RunError runs the CLI, which must fail, and returns its errors as single-spaced text.
func (w *Workspace) RunError(args ...string) string {
	w.t.Helper()
	process := w.Start(args...)
	defer process.Close()
	if process.Wait() == nil {
		w.t.Fatalf("%s %s succeeded, want an error:\n%s", w.CLI.Name, strings.Join(args, " "), process.Stdout())
	}
	return Unwrap(process.Stderr())
}

// Start starts the CLI without waiting for it.
func (w *Workspace) Start(args ...string) *Process {
	w.t.Helper()
	return Start(w.t, w.Command(args...))
}

// Init runs init.
func (w *Workspace) Init(args ...string) {
	w.t.Helper()
	w.Run(append([]string{"init"}, args...)...)
}

// Apply runs apply and returns its stdout, which has the warnings.
func (w *Workspace) Apply(args ...string) string {
	w.t.Helper()
	return w.Run(approved("apply", args)...)
}

// ApplyError runs an apply that must fail, and returns its errors as single-spaced text.
func (w *Workspace) ApplyError(args ...string) string {
	w.t.Helper()
	return w.RunError(approved("apply", args)...)
}

// StartApply starts an apply without waiting for it.
func (w *Workspace) StartApply(args ...string) *Process {
	w.t.Helper()
	return w.Start(approved("apply", args)...)
}

// Destroy runs destroy and returns its stdout.
func (w *Workspace) Destroy(args ...string) string {
	w.t.Helper()
	return w.Run(approved("destroy", args)...)
}

func approved(command string, args []string) []string {
	return append([]string{command, "-auto-approve"}, args...)
}

// RequireEmptyPlan fails the test if a plan has changes.
func (w *Workspace) RequireEmptyPlan(args ...string) {
	w.t.Helper()
	stdout, err := w.Exec(append([]string{"plan", "-detailed-exitcode"}, args...)...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 2 {
		w.t.Fatalf("the plan is not empty:\n%s", stdout)
	}
	check(w.t, err)
}

// PlanFile is where Plan saves its plan, which Apply can then take.
const PlanFile = "saved.tfplan"

// Plan saves a plan and returns it decoded.
func (w *Workspace) Plan(args ...string) *tfjson.Plan {
	w.t.Helper()
	w.Run(append([]string{"plan", "-out=" + PlanFile}, args...)...)
	plan := new(tfjson.Plan)
	check(w.t, json.Unmarshal([]byte(w.Run("show", "-json", PlanFile)), plan))
	return plan
}

// Outputs decodes the outputs' values, by name, into a struct or map.
func (w *Workspace) Outputs(into any) {
	w.t.Helper()
	var outputs map[string]struct {
		Value json.RawMessage `json:"value"`
	}
	check(w.t, json.Unmarshal([]byte(w.Run("output", "-json")), &outputs))
	values := make(map[string]json.RawMessage, len(outputs))
	for name, output := range outputs {
		values[name] = output.Value
	}
	encoded, err := json.Marshal(values)
	check(w.t, err)
	check(w.t, json.Unmarshal(encoded, into))
}
