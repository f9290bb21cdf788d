package site

import (
	"errors"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Command returns the built ipam command for the store that env names, not yet started.
func Command(t *testing.T, env []string, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.Command(testenv.Binary(t), args...)
	cmd.Env = testenv.Environ(env...)
	return cmd
}

// Run runs a command to its end.
func Run(t *testing.T, cmd *exec.Cmd) Result {
	t.Helper()
	return Finish(testenv.Start(t, cmd))
}

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Finish waits for the process, and ends its children.
func Finish(p *testenv.Process) Result {
	err := p.Wait()
	r := Result{Stdout: p.Stdout(), Stderr: p.Stderr()}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		r.Code = exit.ExitCode()
	} else if err != nil {
		r.Code, r.Stderr = -1, err.Error()
	}
	p.Close()
	return r
}

// Require fails on another exit code, or when the text is not on stderr.
func (r Result) Require(t *testing.T, code int, onStderr string) Result {
	t.Helper()
	if r.Code != code || !strings.Contains(r.Stderr, onStderr) {
		t.Fatalf("want exit code %d and %q, got %d:\n%s%s", code, onStderr, r.Code, r.Stdout, r.Stderr)
	}
	return r
}

// Command returns the ipam command for this site, not yet started.
func (s *Site) Command(args ...string) *exec.Cmd { return Command(s.T, s.Env(), args...) }

// Start starts the command without waiting for it.
func (s *Site) Start(args ...string) *testenv.Process { return testenv.Start(s.T, s.Command(args...)) }

// OK runs the command, which must succeed, and returns its stdout.
func (s *Site) OK(args ...string) string {
	s.T.Helper()
	return s.Exits(0, "", args...).Stdout
}

// Exits runs the command, which must end with this code and say this on stderr.
func (s *Site) Exits(code int, onStderr string, args ...string) Result {
	s.T.Helper()
	return Finish(s.Start(args...)).Require(s.T, code, onStderr)
}

// ClaimNode runs `ipam claim node` and returns the address.
func (s *Site) ClaimNode(owner, name string, flags ...string) string {
	s.T.Helper()
	return strings.TrimSpace(s.OK(append([]string{"claim", "node", "--owner", owner, "--name", name}, flags...)...))
}

// Listed is a claim as a script reads it from --json.
type Listed struct {
	ID, Kind, Pool, Owner, Name, Status string
	Labels                              map[string]string
	Addresses                           []string
}

// List runs `ipam list --json`.
func (s *Site) List(flags ...string) []Listed {
	s.T.Helper()
	return require.JSON[[]Listed](s.T, s.OK(append([]string{"list", "--json"}, flags...)...))
}

// RequireNames fails unless `ipam list` shows exactly these names, in this order.
func (s *Site) RequireNames(want ...string) {
	s.T.Helper()
	require.Equal(s.T, "the claims in the store", Names(s.List()), want)
}

// Names returns each claim's name.
func Names(claims []Listed) (names []string) {
	for _, c := range claims {
		names = append(names, c.Name)
	}
	return names
}

// Owners returns the distinct owners, sorted.
func Owners(claims []Listed) (owners []string) {
	for _, c := range claims {
		owners = append(owners, c.Owner)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}
