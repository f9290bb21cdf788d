// Package command_test runs the built ipam command against a real Consul.
package command_test

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a key prefix in Consul, reached through a proxy that can move the store's clock.
type site struct {
	t      *testing.T
	agent  *testenv.Agent
	prefix string
	proxy  *testenv.Proxy
	shift  *atomic.Int64
}

func newSite(t *testing.T) *site {
	t.Helper()
	return (&site{t: t, agent: testenv.SharedConsul(t), prefix: testenv.KeyPrefix(t), shift: new(atomic.Int64)}).via(nil)
}

// via returns the same store and clock behind another proxy, whose hook picks each request's fate.
func (s *site) via(hook testenv.Hook) *site {
	other := *s
	other.proxy = testenv.NewProxy(s.t, s.agent.Address)
	other.proxy.SetHook(func(r testenv.Request) (action testenv.Action) {
		if hook != nil {
			action = hook(r)
		}
		action.DateShift = time.Duration(s.shift.Load())
		return action
	})
	return &other
}

func (s *site) advance(by time.Duration) { s.shift.Add(int64(by)) }

func (s *site) env() []string {
	return []string{"CONSUL_HTTP_ADDR=" + s.proxy.Address, "IPAM_KEY_PREFIX=" + s.prefix}
}

// core sets a scene faster than one process for each claim could.
func (s *site) core() *ipam.Service {
	s.t.Helper()
	service, err := connect.Open(connect.Settings{Consul: &connect.Consul{Address: s.proxy.Address}, KeyPrefix: s.prefix}, hclog.NewNullLogger())
	must(s.t, err)
	s.t.Cleanup(service.Close)
	return service
}

// pool defines a pool for every kind of claim.
func (s *site) pool(name, ranges string, edits ...func(*model.Definition)) *site {
	s.t.Helper()
	parsed, err := addrs.ParseRanges(ranges)
	must(s.t, err)
	definition := model.Definition{Name: name, Ranges: parsed, Roles: model.Kinds}
	for _, edit := range edits {
		edit(&definition)
	}
	_, err = s.core().CreatePool(s.t.Context(), definition)
	must(s.t, err)
	return s
}

func (s *site) command(args ...string) *exec.Cmd {
	cmd := exec.Command(testenv.Binary(s.t), args...)
	cmd.Env = testenv.Environ(s.env()...)
	return cmd
}

func (s *site) start(args ...string) *testenv.Process { return testenv.Start(s.t, s.command(args...)) }

type result struct {
	stdout, stderr string
	code           int
}

func finish(p *testenv.Process) result {
	err := p.Wait()
	r := result{stdout: p.Stdout(), stderr: p.Stderr()}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		r.code = exit.ExitCode()
	} else if err != nil {
		r.code, r.stderr = -1, err.Error()
	}
	p.Close()
	return r
}

func (r result) require(t *testing.T, code int, onStderr string) result {
	t.Helper()
	if r.code != code || !strings.Contains(r.stderr, onStderr) {
		t.Fatalf("want exit code %d and %q, got %d:\n%s%s", code, onStderr, r.code, r.stdout, r.stderr)
	}
	return r
}

// ok runs the command, which must succeed, and returns its stdout.
func (s *site) ok(args ...string) string {
	s.t.Helper()
	return finish(s.start(args...)).require(s.t, 0, "").stdout
}

func (s *site) fails(code int, onStderr string, args ...string) result {
	s.t.Helper()
	return finish(s.start(args...)).require(s.t, code, onStderr)
}

func (s *site) claimNode(owner, name string, flags ...string) string {
	s.t.Helper()
	return strings.TrimSpace(s.ok(append([]string{"claim", "node", "--owner", owner, "--name", name}, flags...)...))
}

type claim struct {
	ID, Kind, Pool, Owner, Name, Status string
	Labels                              map[string]string
	Addresses                           []string
}

func (s *site) list(flags ...string) []claim {
	s.t.Helper()
	return decode[[]claim](s.t, s.ok(append([]string{"list", "--json"}, flags...)...))
}

func (s *site) requireNames(want ...string) {
	s.t.Helper()
	requireEqual(s.t, "the claims in the store", names(s.list()), want)
}

func names(claims []claim) (names []string) {
	for _, c := range claims {
		names = append(names, c.Name)
	}
	return names
}

func owners(claims []claim) (owners []string) {
	for _, c := range claims {
		owners = append(owners, c.Owner)
	}
	slices.Sort(owners)
	return slices.Compact(owners)
}

func decode[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

func saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func requireText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Fatalf("want %q in:\n%s", want, text)
	}
}
