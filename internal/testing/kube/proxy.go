package kube

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/rest"
)

// Proxy stands between a controller and the API server, as its service account.
type Proxy struct {
	server     *httptest.Server
	writes     atomic.Int64
	afterWrite atomic.Pointer[func(*http.Request)]
}

// NewProxy starts a proxy. The caller must Close it.
func (s *Server) NewProxy() (*Proxy, error) {
	target, err := url.Parse(s.account.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(s.account)
	if err != nil {
		return nil, err
	}
	p := &Proxy{}
	p.server = httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:        func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport:      transport,
		ModifyResponse: p.observe,
		ErrorLog:       log.New(io.Discard, "", 0),
	})
	return p, nil
}

func (p *Proxy) observe(response *http.Response) error {
	request := response.Request
	if request.Method == http.MethodGet || strings.Contains(request.URL.Path, "/leases") {
		return nil
	}
	p.writes.Add(1)
	if hook := p.afterWrite.Load(); hook != nil && response.StatusCode < http.StatusMultipleChoices {
		(*hook)(request)
	}
	return nil
}

// Writes counts the requests to write so far, but for those of leader election.
func (p *Proxy) Writes() int { return int(p.writes.Load()) }

// AfterWrite calls the hook when such a request has succeeded, before the controller hears of it.
func (p *Proxy) AfterWrite(hook func(*http.Request)) { p.afterWrite.Store(&hook) }

// Close ends the watches that go through the proxy too.
func (p *Proxy) Close() {
	p.server.CloseClientConnections()
	p.server.Close()
}
