// Package testenv runs the real things that tests and tools work against:
// Consul servers, a fault proxy, the product binary, Terraform and OpenTofu.
//
// Functions that take a testing.TB fail the test on error and clean up after
// it. Tools use their counterparts, which return errors. Every server listens
// on loopback, and every child process dies with the process that started it.
package testenv

import (
	"crypto/rand"
	"fmt"
	"log"
	"os"
	"strings"
	"sync"
	"testing"
)

var shared struct {
	mainRunning bool
	once        sync.Once
	agent       *Agent
	err         error
}

// Main runs the tests under IsolateCache, runs the cleanups, stops the agent of SharedConsul
// and exits. Call it from TestMain.
func Main(m *testing.M, cleanups ...func()) {
	shared.mainRunning = true
	// A developer's own CONSUL_HTTP_TOKEN or IPAM_FILE must not reach code under test.
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); isStoreSetting(name) {
			_ = os.Unsetenv(name)
		}
	}
	removeCache, err := IsolateCache()
	if err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	for _, cleanup := range cleanups {
		cleanup()
	}
	removeCache()
	if shared.agent != nil {
		shared.agent.Close()
	}
	os.Exit(code)
}

// SharedConsul returns the one in-memory agent of this test binary. Tests keep apart by KeyPrefix.
func SharedConsul(t testing.TB) *Agent {
	t.Helper()
	if !shared.mainRunning {
		t.Fatal("SharedConsul needs a TestMain that calls testenv.Main")
	}
	shared.once.Do(func() { shared.agent, shared.err = StartConsul() })
	check(t, shared.err)
	return shared.agent
}

// KeyPrefix returns a key prefix that no other call returns or begins with.
func KeyPrefix(t testing.TB) string {
	t.Helper()
	return "test-" + strings.ToLower(rand.Text()[:12])
}

// Environ returns this process's environment without the settings of Consul,
// the product and the CLIs, followed by the given NAME=value entries.
func Environ(extra ...string) []string {
	var kept []string
	for _, entry := range os.Environ() {
		if !isStoreSetting(entry) && !hasAnyPrefix(entry, "TF_", "TOFU_", "TERRAFORM_", "XDG_CONFIG_", "XDG_DATA_", "OS_", "OTEL_") {
			kept = append(kept, entry)
		}
	}
	return append(append(kept, "CHECKPOINT_DISABLE=1"), extra...)
}

func isStoreSetting(name string) bool { return hasAnyPrefix(name, "CONSUL_", "IPAM_") }

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func missingProgram(err error) error {
	return fmt.Errorf("%w; `make test` installs what the tests need and puts it on PATH", err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
