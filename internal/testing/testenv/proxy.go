package testenv

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy stands between clients and a plain HTTP server, to count, delay and
// break requests. When the target does not answer, the client's connection is closed.
type Proxy struct {
	Address string // 127.0.0.1:port

	target   atomic.Pointer[string]
	hook     atomic.Pointer[Hook]
	delay    atomic.Int64
	requests atomic.Int64

	server    *http.Server
	transport *http.Transport
	lifetime  context.Context
	stop      context.CancelFunc
}

// NewProxy starts a proxy to host:port for this test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	proxy, err := StartProxy(target)
	check(t, err)
	t.Cleanup(proxy.Close)
	return proxy
}

// StartProxy starts a proxy to host:port. The caller must Close it.
func StartProxy(target string) (*Proxy, error) {
	listener, err := net.Listen("tcp", loopback(0))
	if err != nil {
		return nil, err
	}
	p := &Proxy{
		Address:   listener.Addr().String(),
		transport: &http.Transport{MaxIdleConnsPerHost: 512, DisableCompression: true},
	}
	p.lifetime, p.stop = context.WithCancel(context.Background())
	p.server = &http.Server{Handler: http.HandlerFunc(p.serve)}
	p.SetTarget(target)
	p.SetHook(nil)
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

// SetTarget sends later requests to another host:port.
func (p *Proxy) SetTarget(target string) { p.target.Store(&target) }

// SetHook sets the hook for later requests; nil passes them all.
func (p *Proxy) SetHook(hook Hook) { p.hook.Store(&hook) }

// SetDelay adds a round-trip time, half of it in each direction.
func (p *Proxy) SetDelay(roundTrip time.Duration) { p.delay.Store(int64(roundTrip)) }

// Requests returns how many requests have arrived.
func (p *Proxy) Requests() int { return int(p.requests.Load()) }

// ResetRequests sets the count to zero and returns what it was.
func (p *Proxy) ResetRequests() int { return int(p.requests.Swap(0)) }

// Close stops the proxy and discards what it holds.
func (p *Proxy) Close() {
	p.stop()
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	p.requests.Add(1)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		hangUp(w)
		return
	}
	var action Action
	if hook := *p.hook.Load(); hook != nil {
		action = hook(Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.Query(), Header: r.Header, Body: body})
	}
	oneWay := time.Duration(p.delay.Load()) / 2
	time.Sleep(oneWay)
	reply, ok := p.replyTo(w, r, body, action)
	if !ok {
		hangUp(w)
		return
	}
	time.Sleep(oneWay)
	if action.EditReply != nil {
		reply.body = action.EditReply(reply.body)
		reply.header.Del("Content-Length")
	}
	maps.Copy(w.Header(), reply.header)
	maps.Copy(w.Header(), action.ReplyHeader)
	if date, err := http.ParseTime(reply.header.Get("Date")); err == nil {
		w.Header().Set("Date", date.Add(action.DateShift).Format(http.TimeFormat))
	}
	w.WriteHeader(reply.status)
	_, _ = w.Write(reply.body)
}

type proxyReply struct {
	status int
	header http.Header
	body   []byte
}

// replyTo carries out the action, and reports whether the client is to get a reply.
func (p *Proxy) replyTo(w http.ResponseWriter, r *http.Request, body []byte, action Action) (proxyReply, bool) {
	if action.Status != 0 {
		return proxyReply{status: action.Status, body: []byte(action.Body)}, true
	}
	if action.FailEarly {
		hangUp(w)
	}
	if action.DropRequest || !p.await(action.HoldRequest) {
		return proxyReply{}, false
	}
	// A write that is on the wire arrives whatever its sender does next. Only a blocking query ends with its client.
	ctx := p.lifetime
	if r.Method == http.MethodGet && action.HoldRequest == nil {
		ctx = r.Context()
	}
	if action.Rewrite != nil {
		body = action.Rewrite
	}
	if action.RewriteQuery != nil {
		r.URL.RawQuery = action.RewriteQuery.Encode()
	}
	reply, err := p.forward(ctx, r, body)
	if action.Delivered != nil {
		action.Delivered(reply.status)
	}
	return reply, err == nil && p.await(action.HoldReply) && !action.DropReply && !action.FailEarly
}

func (p *Proxy) forward(ctx context.Context, r *http.Request, body []byte) (proxyReply, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, "http://"+*p.target.Load()+r.URL.RequestURI(), bytes.NewReader(body))
	if err != nil {
		return proxyReply{}, err
	}
	request.Header = r.Header
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return proxyReply{}, err
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	return proxyReply{response.StatusCode, response.Header, content}, err
}

// await reports whether release, if there is one, closed before the proxy did.
func (p *Proxy) await(release <-chan struct{}) bool {
	if release == nil {
		return true
	}
	select {
	case <-release:
		return true
	case <-p.lifetime.Done():
		return false
	}
}

func hangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.Close()
	}
}
