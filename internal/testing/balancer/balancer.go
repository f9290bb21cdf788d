// Package balancer runs a real HAProxy whose members `ipam watch` keeps, as examples/watch shows.
package balancer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Balancer is HAProxy, its watcher, and stand-ins for the machines behind it.
type Balancer struct {
	Watch        *testenv.Process
	ingress, log string
	cleanups     []func()
}

// Options name the store, the claims and the machines.
type Options struct {
	// Env leads to the store, and Filter holds flags of `ipam watch`.
	Env, Filter []string
	// Machines are loopback addresses. Each answers all the time, with its own address, so only
	// the configuration keeps one out.
	Machines []string
}

// New starts a balancer for this test.
func New(t testing.TB, o Options) *Balancer {
	t.Helper()
	b, err := Start(t.TempDir(), o)
	require.NoError(t, err)
	t.Cleanup(func() {
		if b.Close(); t.Failed() {
			t.Log(b.Watch.Stderr(), b.logged())
		}
	})
	return b
}

// Start starts a balancer with its files in dir. The caller must Close it.
func Start(dir string, o Options) (*Balancer, error) {
	ports, release, err := testenv.ReservePorts()
	if err != nil {
		return nil, err
	}
	b := &Balancer{ingress: fmt.Sprint("127.0.0.1:", ports[0]), log: filepath.Join(dir, "haproxy.log"), cleanups: []func(){release}}
	if err := errors.Join(b.startMachines(o.Machines, ports[1]), b.startPrograms(dir, o, ports[1])); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

func (b *Balancer) startMachines(addresses []string, port int) error {
	for _, address := range addresses {
		listener, err := net.Listen("tcp", fmt.Sprint(address, ":", port))
		if err != nil {
			return err
		}
		b.cleanups = append(b.cleanups, func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, address)
				_ = conn.Close()
			}
		}()
	}
	return nil
}

func (b *Balancer) startPrograms(dir string, o Options, port int) error {
	root, rootErr := testenv.FindRoot()
	binary, buildErr := testenv.BuildBinary()
	examples, template, members := filepath.Join(root, "examples", "watch"), filepath.Join(dir, "members.tmpl"), filepath.Join(dir, "members.cfg")
	text, readErr := os.ReadFile(filepath.Join(examples, "haproxy-members.cfg.tmpl"))
	log, logErr := os.Create(b.log)
	if err := cmp.Or(rootErr, buildErr, readErr, logErr); err != nil {
		return err
	}
	defer log.Close()
	if err := os.WriteFile(template, []byte(strings.Replace(string(text), "30080", fmt.Sprint(port), 1)), 0o600); err != nil {
		return err
	}
	watch := func(flags ...string) *exec.Cmd {
		cmd := exec.Command(binary, slices.Concat([]string{"watch", "--template", template, "--output", members, "--allow-empty"}, o.Filter, flags)...)
		cmd.Env = testenv.Environ(o.Env...)
		return cmd
	}
	if output, err := watch("--once").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}

	cmd := exec.Command("haproxy", "-W", "-db", "-f", filepath.Join(examples, "haproxy.cfg"), "-f", members)
	cmd.Env, cmd.Stdout, cmd.Stderr = testenv.Environ("INGRESS="+b.ingress), log, log
	haproxy, err := testenv.StartProcess(cmd)
	if err != nil {
		return err
	}
	b.cleanups = append(b.cleanups, haproxy.Close)
	for !strings.Contains(b.logged(), "Loading success") {
		select {
		case <-haproxy.Done():
			return errors.New(b.logged())
		case <-time.After(20 * time.Millisecond):
		}
	}

	// HAProxy ignores the signal during a reload, so the command waits for that to end.
	reload := fmt.Sprintf(`loads() { grep -c 'Loading success' %q; }; before=$(loads); kill -USR2 %d
		while [ "$(loads)" = "$before" ]; do sleep 0.05; done; sleep 0.1`, b.log, haproxy.PID())
	if b.Watch, err = testenv.StartProcess(watch("--exec", reload)); err == nil {
		b.cleanups = append(b.cleanups, b.Watch.Close)
	}
	return err
}

func (b *Balancer) logged() string {
	log, _ := os.ReadFile(b.log) // one that cannot be read says nothing
	return string(log)
}

// Close stops everything.
func (b *Balancer) Close() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
}

// Reached returns, in order, the machines that answer a round of connections.
func (b *Balancer) Reached() (machines []string) {
	for range 8 {
		conn, err := net.Dial("tcp", b.ingress)
		if err != nil {
			return nil
		}
		_ = conn.SetDeadline(time.Now().Add(time.Minute))
		if answer, _ := io.ReadAll(conn); len(answer) > 0 {
			machines = append(machines, string(answer))
		}
		_ = conn.Close()
	}
	slices.Sort(machines)
	return slices.Compact(machines)
}

// RequireReaches waits until exactly these machines answer.
func (b *Balancer) RequireReaches(t testing.TB, want ...string) {
	t.Helper()
	require.Eventually(t, fmt.Sprint("HAProxy reaches ", want), func() bool { return slices.Equal(b.Reached(), want) })
}
