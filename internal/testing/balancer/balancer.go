// Package balancer runs a real HAProxy whose members `ipam watch` keeps, as examples/watch shows.
package balancer

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Balancer is HAProxy with its watcher. The site's pools must lie in 127.0.0.0/8.
type Balancer struct {
	Site         *site.Site
	Watch        *testenv.Process
	ingress, log string
	port         int
}

// Start balances over the claims that the flags select.
func Start(s *site.Site, filter ...string) *Balancer {
	t := s.T
	b := &Balancer{Site: s, ingress: fmt.Sprint("127.0.0.1:", testenv.FreePort(t)), port: testenv.FreePort(t)}
	examples, members := filepath.Join(testenv.Root(t), "examples", "watch"), filepath.Join(t.TempDir(), "members.cfg")
	template := string(require.Must(os.ReadFile(filepath.Join(examples, "haproxy-members.cfg.tmpl"))))
	template = site.Saved(t, "members.tmpl", strings.Replace(template, "30080", fmt.Sprint(b.port), 1))
	watch := slices.Concat([]string{"watch", "--template", template, "--output", members, "--allow-empty"}, filter)
	s.OK(append(watch, "--once")...)

	cmd := exec.Command("haproxy", "-W", "-db", "-f", filepath.Join(examples, "haproxy.cfg"), "-f", members)
	cmd.Env = testenv.Environ("INGRESS=" + b.ingress)
	b.log = filepath.Join(t.TempDir(), "haproxy.log")
	log := require.Must(os.Create(b.log))
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	haproxy := testenv.Start(t, cmd)
	require.Eventually(t, "HAProxy has started", func() bool { return strings.Contains(b.logged(), "Loading success") })
	// HAProxy ignores the signal during a reload, so the command waits for that to end.
	reload := fmt.Sprintf(`loads() { grep -c 'Loading success' %q; }; before=$(loads); kill -USR2 %d
		while [ "$(loads)" = "$before" ]; do sleep 0.05; done; sleep 0.1`, b.log, haproxy.PID())
	b.Watch = s.Start(append(watch, "--exec", reload)...)
	return b
}

func (b *Balancer) logged() string { return string(require.Must(os.ReadFile(b.log))) }

// Machines stands in for nodes, each of which tells a caller its address.
func (b *Balancer) Machines(addresses ...string) {
	for _, address := range addresses {
		listener := require.Must(net.Listen("tcp", net.JoinHostPort(address, fmt.Sprint(b.port))))
		b.Site.T.Cleanup(func() { _ = listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_, _ = io.WriteString(conn, address)
				_ = conn.Close()
			}
		}()
	}
}

// Reaches waits until a round of connections is answered by exactly these machines, given in order.
func (b *Balancer) Reaches(want ...string) {
	t := b.Site.T
	t.Helper()
	var got []string
	defer func() {
		if t.Failed() {
			t.Logf("reached %v\n%s%s", got, b.Watch.Stderr(), b.logged())
		}
	}()
	require.Eventually(t, fmt.Sprint("HAProxy reaches ", want), func() bool {
		got = nil
		for range 8 {
			conn, err := net.Dial("tcp", b.ingress)
			if err != nil {
				return false
			}
			_ = conn.SetDeadline(time.Now().Add(time.Minute))
			if answer, _ := io.ReadAll(conn); len(answer) > 0 {
				got = append(got, string(answer))
			}
			_ = conn.Close()
		}
		slices.Sort(got)
		return slices.Equal(slices.Compact(got), want)
	})
}
