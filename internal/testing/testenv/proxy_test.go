package testenv

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// echoBehindProxy returns a proxy to a server that echoes bodies, and that server's request count.
func echoBehindProxy(t *testing.T, action Action) (*Proxy, *atomic.Int32) {
	t.Helper()
	arrived := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived.Add(1)
		_, _ = io.Copy(w, r.Body)
	}))
	t.Cleanup(server.Close)
	proxy := NewProxy(t, server.Listener.Addr().String())
	proxy.SetHook(func(r Request) Action {
		if r.Method != http.MethodPost || r.Path != "/v1/txn" || r.Query.Get("dc") != "dc1" || string(r.Body) != "hello" {
			t.Errorf("the hook saw %+v", r)
		}
		return action
	})
	return proxy, arrived
}

func post(proxy *Proxy) proxyReply {
	response, err := http.Post("http://"+proxy.Address+"/v1/txn?dc=dc1", "text/plain", strings.NewReader("hello"))
	if err != nil {
		return proxyReply{}
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return proxyReply{response.StatusCode, response.Header, body}
}

func TestProxyActions(t *testing.T) {
	for name, test := range map[string]struct {
		action  Action
		status  int
		body    string
		arrived int32
	}{
		"pass":         {Pass(), 200, "hello", 1},
		"answer":       {Answer(429, "slow down"), 429, "slow down", 0},
		"drop request": {Action{DropRequest: true}, 0, "", 0},
		"drop reply":   {DropReply(), 0, "", 1},
		"hold reply":   {HoldReply(After(time.Millisecond)), 200, "hello", 1},
	} {
		t.Run(name, func(t *testing.T) {
			proxy, arrived := echoBehindProxy(t, test.action)
			reply := post(proxy)
			if reply.status != test.status || string(reply.body) != test.body || arrived.Load() != test.arrived || proxy.Requests() != 1 {
				t.Errorf("got %d %q; %d of %d requests arrived", reply.status, reply.body, arrived.Load(), proxy.Requests())
			}
		})
	}
}

func TestProxyDeliversAfterTheClientHasGone(t *testing.T) {
	release, delivered := make(chan struct{}), make(chan int)
	proxy, arrived := echoBehindProxy(t, Action{HoldRequest: release, FailEarly: true, Delivered: func(status int) { delivered <- status }})
	if reply := post(proxy); reply.status != 0 || arrived.Load() != 0 {
		t.Fatalf("before the release: status %d, %d arrived", reply.status, arrived.Load())
	}
	close(release)
	if status := <-delivered; status != http.StatusOK || arrived.Load() != 1 {
		t.Errorf("after the release: status %d, %d arrived", status, arrived.Load())
	}
}

func TestProxyShiftsTheDate(t *testing.T) {
	proxy, _ := echoBehindProxy(t, ShiftDate(48*time.Hour))
	date, err := http.ParseTime(post(proxy).header.Get("Date"))
	if err != nil || time.Until(date) < 47*time.Hour {
		t.Errorf("got %v, %v", date, err)
	}
}
