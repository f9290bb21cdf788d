// Package site is the harness of the tests that use the product from outside. A Site is one
// store, with its clock and every way to reach it: the service, the command and both CLIs.
//
//	s := site.New(t).Pool("lan", "10.0.0.0/24")
//	s.ClaimNode("prod", "a", "--ttl", "1h")
//	s.Advance(2 * time.Hour)
//	s.OK("gc", "--yes")
//	s.RequireNames()
//
// A package that uses it needs a TestMain that calls testenv.Main.
package site

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Site is a key prefix in Consul behind a fault proxy, or an embedded file.
type Site struct {
	T      *testing.T
	Prefix string
	// Agent and Proxy are nil for a file. Set hooks with SetHook, which keeps the site's clock.
	Agent *testenv.Agent
	Proxy *testenv.Proxy
	File  string
	// CLI runs the states that are made next. It is Terraform unless EachCLI or the test sets it.
	CLI testenv.CLI
	// ExtraEnv holds further NAME=value entries for the processes that are started next.
	ExtraEnv []string
	// Core sets scenes and inspects them, unseen by the Proxy.
	Core *ipam.Service

	// Clock is the runner's, and StoreClock that of Consul's agent. For a file they are one.
	Clock, StoreClock *testenv.Clock
	// Cache is the folder in which the site's child processes keep their notes.
	Cache string
}

// New returns an empty site on the shared Consul.
func New(t *testing.T) *Site {
	t.Helper()
	return On(t, testenv.SharedConsul(t), testenv.KeyPrefix(t))
}

// On returns the site under a key prefix of an agent without TLS. It sends no token.
func On(t *testing.T, agent *testenv.Agent, prefix string) *Site {
	t.Helper()
	s := newSite(t, prefix)
	s.Agent, s.StoreClock = agent, testenv.NewClock(t)
	s.Core = s.Via(nil).Open()
	return s.Via(nil)
}

// OnFile returns a site on an embedded file that does not exist yet.
func OnFile(t *testing.T) *Site {
	t.Helper()
	s := newSite(t, model.DefaultKeyPrefix)
	s.File, s.StoreClock = filepath.Join(t.TempDir(), "ipam.db"), s.Clock
	s.Core = s.Open()
	return s
}

func newSite(t *testing.T, prefix string) *Site {
	t.Helper()
	return &Site{T: t, Prefix: prefix, CLI: testenv.CLIs(t)[0], Clock: testenv.NewClock(t), Cache: t.TempDir()}
}

// EachCLI runs a parallel subtest for each CLI, on a new site.
func EachCLI(t *testing.T, test func(*testing.T, *Site)) {
	t.Helper()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) { test(t, New(t).Using(cli)) })
}

// EachStore runs a parallel subtest on a new site in Consul, and one on a file.
func EachStore(t *testing.T, test func(*testing.T, *Site)) {
	t.Helper()
	for name, open := range map[string]func(*testing.T) *Site{"consul": New, "file": OnFile} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, open(t))
		})
	}
}

// Using returns the same site with another CLI.
func (s *Site) Using(cli testenv.CLI) *Site {
	other := *s
	other.CLI = cli
	return &other
}

// NewMachine returns the same site as seen by child processes that have no notes yet.
func (s *Site) NewMachine() *Site {
	other := *s
	other.Cache = s.T.TempDir()
	return &other
}

// Via returns the same store and clock behind another proxy, with this hook.
func (s *Site) Via(hook testenv.Hook) *Site {
	other := *s
	other.Proxy = testenv.NewProxy(s.T, s.Agent.Address)
	other.SetHook(hook)
	return &other
}

// SetHook lets the hook pick the fate of each request through the Proxy; nil passes them all.
func (s *Site) SetHook(hook testenv.Hook) {
	s.Proxy.SetHook(func(r testenv.Request) (action testenv.Action) {
		if hook != nil {
			action = hook(r)
		}
		action.DateShift += s.StoreClock.Offset()
		return action
	})
}

// Advance lets time pass, on both clocks.
func (s *Site) Advance(by time.Duration) {
	s.Clock.Advance(by)
	if s.StoreClock != s.Clock {
		s.StoreClock.Advance(by)
	}
}

// Settings name the store, through the Proxy.
func (s *Site) Settings() connect.Settings {
	if s.File != "" {
		return connect.Settings{File: s.File, KeyPrefix: s.Prefix, Clock: s.Clock.Now}
	}
	return connect.Settings{Consul: &connect.Consul{Address: s.Proxy.Address}, KeyPrefix: s.Prefix, Clock: s.Clock.Now}
}

// Env leads a child process to the store, through the Proxy.
func (s *Site) Env() []string {
	store := connect.FileVariable + "=" + s.File
	if s.File == "" {
		store = "CONSUL_HTTP_ADDR=" + s.Proxy.Address
	}
	return append([]string{store, connect.KeyPrefixVariable + "=" + s.Prefix}, s.machineEnv()...)
}

func (s *Site) machineEnv() []string {
	return slices.Concat(testenv.CacheEnv(s.Cache), []string{s.Clock.Env()}, s.ExtraEnv)
}

// Open returns a new service behind the Proxy, which remembers nothing, like a new process.
func (s *Site) Open() *ipam.Service {
	s.T.Helper()
	return Open(s.T, s.Settings())
}

// Open returns a service on any store, and closes it when the test ends.
func Open(t *testing.T, settings connect.Settings) *ipam.Service {
	t.Helper()
	service, err := connect.Open(settings, hclog.NewNullLogger())
	require.NoError(t, err)
	t.Cleanup(service.Close)
	return service
}

// Saved writes a temporary file and returns its path.
func Saved(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
