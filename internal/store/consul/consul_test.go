package consul

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/store"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var (
	someKey = store.Query{Optional: []string{"ipam/a"}}
	somePut = []store.Op{{Verb: store.Put, Key: "ipam/a"}}
)

func open(t *testing.T, c Config) *Store {
	t.Helper()
	s, err := Open(c, hclog.NewNullLogger())
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func requireDenied(t *testing.T, err error, right store.Right) {
	t.Helper()
	if denied, ok := errors.AsType[*store.DeniedError](err); !ok || denied.Right != right {
		t.Fatalf("got %#v, want a denial of right %d", err, right)
	}
}

func TestPlaceIgnoresSpellingAndSecrets(t *testing.T) {
	t.Parallel()
	place := open(t, Config{Address: "127.0.0.1:1"}).Place()
	require.Equal(t, "the place", open(t, Config{Address: "http://127.0.0.1:1/", Token: "secret", HTTPAuth: "a:b"}).Place(), place)
	for _, other := range []Config{
		{Address: "127.0.0.1:2"}, {Address: "http://127.0.0.1:1/path"},
		{Address: "127.0.0.1:1", Datacenter: "a"}, {Address: "127.0.0.1:1", Namespace: "a"}, {Address: "127.0.0.1:1", Partition: "a"},
	} {
		if open(t, other).Place() == place {
			t.Errorf("%+v has the same place", other)
		}
	}
}

func TestRightsToAnnounceAndToList(t *testing.T) {
	t.Parallel()
	agent, ctx := testenv.Consul(t, testenv.WithACLs()), t.Context()
	under := func(rules string) *Store {
		return open(t, Config{Address: agent.Address, Token: require.Must(agent.NewToken(rules))})
	}
	allowed := under(`event_prefix "ipam" { policy = "write" } key_prefix "ipam/" { policy = "list" }`)
	limited := under(`key_prefix "ipam/" { policy = "read" }`)

	require.NoError(t, allowed.CanAnnounce(ctx, "ipam"))
	requireDenied(t, limited.CanAnnounce(ctx, "ipam"), store.FireEvent)
	requireDenied(t, limited.Announce(ctx, "ipam", []byte("refused")), store.FireEvent)
	require.NoError(t, allowed.Announce(ctx, "ipam-other", []byte("other")))
	require.NoError(t, allowed.Announce(ctx, "ipam", []byte{0xff, 0}))
	require.Eventually(t, "the event arrives", func() bool { return len(require.Must(allowed.Announcements(ctx, "ipam"))) > 0 })
	require.Equal(t, "announcements", require.Must(allowed.Announcements(ctx, "ipam")), [][]byte{{0xff, 0}})
	require.Equal(t, "announcements without the right", require.Must(limited.Announcements(ctx, "ipam")), nil)

	ignore := func(store.Entry) error { return nil }
	require.NoError(t, allowed.Scan(ctx, "ipam/", ignore))
	require.Must(allowed.Wait(ctx, "ipam/", 0))
	requireDenied(t, limited.Scan(ctx, "ipam/", ignore), store.ListKeys)
	_, err := limited.Wait(ctx, "ipam/", 0)
	requireDenied(t, err, store.ListKeys)
}

func TestUnansweredEventsDoNotCondemnTheAddress(t *testing.T) {
	t.Parallel()
	proxy := testenv.NewProxy(t, testenv.SharedConsul(t).Address)
	proxy.SetHook(func(r testenv.Request) testenv.Action {
		if strings.HasPrefix(r.Path, "/v1/event/") {
			return testenv.HoldRequest(make(chan struct{}))
		}
		return testenv.Pass()
	})
	s := open(t, Config{Address: proxy.Address})
	for started := time.Now(); time.Since(started) <= firstAnswerWithin; {
		_, err := s.Announcements(t.Context(), "ipam")
		require.Error(t, err)
	}
	require.Must(s.Read(t.Context(), someKey))
}

func TestTokenArgumentBeatsTheTokenFile(t *testing.T) {
	proxy, file := testenv.NewProxy(t, testenv.SharedConsul(t).Address), filepath.Join(t.TempDir(), "token")
	require.NoError(t, os.WriteFile(file, []byte("from-file\n"), 0o600))
	t.Setenv("CONSUL_HTTP_TOKEN", "from-variable")
	t.Setenv("CONSUL_HTTP_TOKEN_FILE", file)
	for given, want := range map[string]string{"": "from-file", "other": "other", "from-variable": "from-variable"} {
		proxy.SetHook(func(r testenv.Request) testenv.Action {
			if got := r.Header.Get("X-Consul-Token"); got != want {
				t.Errorf("given %q, it sent %q", given, got)
			}
			return testenv.Pass()
		})
		require.Must(open(t, Config{Address: proxy.Address, Token: given}).Read(t.Context(), someKey))
	}
}

func TestWriteThroughAnotherDatacenterFailsWithItsCause(t *testing.T) {
	t.Parallel()
	near, far := testenv.Consul(t, testenv.InDatacenter("near")), testenv.Consul(t, testenv.InDatacenter("far"))
	require.NoError(t, near.Federate(far))
	s := open(t, Config{Address: near.Address, Datacenter: "far"})
	require.Eventually(t, "reads reach the other datacenter", func() bool {
		_, err := s.Read(t.Context(), someKey)
		return err == nil
	})
	_, err := s.Commit(t.Context(), "ipam/lock", somePut)
	require.Error(t, err, "address of an agent in far")
	require.Equal(t, "it is worth a retry", store.IsTransient(err), false)

	// An agent of the datacenter itself answers like this just after it has started.
	proxy := testenv.NewProxy(t, near.Address)
	proxy.SetHook(func(r testenv.Request) testenv.Action {
		if r.Path == "/v1/session/create" {
			return testenv.Answer(http.StatusInternalServerError, "Missing node registration")
		}
		return testenv.Pass()
	})
	_, err = open(t, Config{Address: proxy.Address, Datacenter: "near"}).Commit(t.Context(), "ipam/lock", somePut)
	require.Equal(t, "at home it is worth a retry", store.IsTransient(err), true)
}

// mutable is a connection's direction that can be made to swallow all that is sent.
type mutable struct {
	io.Writer
	muted *atomic.Bool
}

func (m mutable) Write(data []byte) (int, error) {
	if m.muted.Load() {
		return len(data), nil
	}
	return m.Writer.Write(data)
}

// relay forwards TCP connections. mute silences the first, and leaves it open.
func relay(t *testing.T, target string) (address string, mute func()) {
	listener := require.Must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	first := new(atomic.Bool)
	go func() {
		for muted := first; ; muted = new(atomic.Bool) {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			defer client.Close()
			server, err := net.Dial("tcp", target)
			if err != nil {
				return
			}
			defer server.Close()
			go func() { _, _ = io.Copy(mutable{server, muted}, client) }()
			go func() { _, _ = io.Copy(mutable{client, muted}, server) }()
		}
	}()
	return listener.Addr().String(), func() { first.Store(true) }
}

func TestSilentHTTPSConnectionIsReplaced(t *testing.T) {
	t.Parallel()
	agent := testenv.Consul(t, testenv.WithTLS())
	address, mute := relay(t, agent.Address)
	s := open(t, Config{Address: "https://" + address, CAFile: agent.TLS.CAFile, CertFile: agent.TLS.CertFile, KeyFile: agent.TLS.KeyFile})
	require.Must(s.Read(t.Context(), someKey))
	mute()
	// Two requests may be lost with the connection.
	err := context.DeadlineExceeded
	for tries := 0; err != nil && tries < 3; tries++ {
		_, err = s.Read(t.Context(), someKey)
	}
	require.NoError(t, err)
}
