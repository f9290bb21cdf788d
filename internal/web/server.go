// Package web is the read-only page and the metrics of `ipam serve`. It renders the views of
// package report from a mirror of the store, on the server and with no script.
package web

import (
	"bytes"
	"cmp"
	"context"
	"embed"
	"html/template"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/semaphore"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/mirror"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
)

//go:embed assets templates
var files embed.FS

const (
	// keptEvents bounds the history in memory.
	keptEvents = 100_000
	// storeTimeout bounds the few look-ups that a page makes in the store itself.
	storeTimeout = 3 * time.Second
	// maxRenders bounds the memory that pages take at once.
	maxRenders = 4
)

// Server answers from the latest snapshot.
type Server struct {
	service   *ipam.Service
	snapshot  atomic.Pointer[mirror.Snapshot]
	templates map[string]*template.Template
	renders   *semaphore.Weighted
}

// New returns a server that has nothing to show until Follow runs.
func New(service *ipam.Service) *Server {
	s := &Server{service: service, templates: parseTemplates(), renders: semaphore.NewWeighted(maxRenders)}
	s.snapshot.Store(&mirror.Snapshot{})
	return s
}

// Follow keeps the server current until the context ends. It tells onError what each read ended with.
func (s *Server) Follow(ctx context.Context, onError func(error)) {
	m := mirror.Mirror{Service: s.service, Events: keptEvents, Counts: true}
	m.Follow(ctx, func(snapshot *mirror.Snapshot) {
		s.snapshot.Store(snapshot)
		onError(snapshot.Err)
	})
}

// Handler returns every route, behind the checks of access.
func (s *Server) Handler(access Access) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/{$}", s.page((*request).overview))
	mux.Handle("/pools/{pool}", s.page((*request).pool))
	mux.Handle("/search", s.page((*request).search))
	mux.Handle("/claims", s.page((*request).claims))
	mux.Handle("/owners", s.page((*request).owners))
	mux.Handle("/history", s.page((*request).history))
	mux.Handle("/", s.page(func(*request) view {
		return message(http.StatusNotFound, "There is no such page", "Search for an address, a name or an owner.")
	}))
	mux.Handle("/assets/{file}", http.FileServerFS(files))
	mux.HandleFunc("/metrics", s.metrics)
	return access.guard(mux)
}

func (s *Server) metrics(w http.ResponseWriter, r *http.Request) {
	snapshot := s.snapshot.Load()
	metrics := report.Metrics{
		Now: s.service.Now(), StoreAway: snapshot.Err != nil || snapshot.ReadAt.IsZero(),
		Pools: snapshot.Pools, Unreadable: snapshot.Unreadable, ClaimsOf: snapshot.ClaimsOf,
	}
	promhttp.HandlerFor(metrics.Registry(), promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// request is one request for a page, answered from one snapshot at one time.
type request struct {
	*http.Request
	*mirror.Snapshot
	service *ipam.Service
	now     time.Time
	notices []notice
}

// view is a page's own part: the name of its template, and what that shows.
type view struct {
	template string
	status   int
	Title    string
	Body     any
}

// frame is what the layout shows around a view.
type frame struct {
	view
	Path, Query, Store, Zone string
	Notices                  []notice
	Loading                  bool
}

func (s *Server) page(build func(*request) view) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		status, html, err := s.render(r, build)
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = w.Write(html) // the reader has gone
	})
}

func (s *Server) render(httpRequest *http.Request, build func(*request) view) (status int, html []byte, err error) {
	if err := s.renders.Acquire(httpRequest.Context(), 1); err != nil {
		return 0, nil, err
	}
	defer s.renders.Release(1)
	r := &request{Request: httpRequest, Snapshot: s.snapshot.Load(), service: s.service, now: s.service.Now().Local()}
	f := frame{Path: r.URL.Path, Query: r.param("q"), Store: s.service.Store(), Zone: time.Now().Format("MST (-07:00)"), Loading: r.ReadAt.IsZero()}
	switch {
	case f.Loading && r.Err != nil:
		f.view = message(http.StatusServiceUnavailable, "The store cannot be read", report.Explain(r.Err))
	case f.Loading:
		f.view = message(http.StatusServiceUnavailable, "Reading the store", "This page reloads by itself.")
	default:
		r.noteStore()
		f.view = build(r)
	}
	f.Notices = r.notices
	var page bytes.Buffer
	err = s.templates[f.template].Execute(&page, f)
	return cmp.Or(f.status, http.StatusOK), page.Bytes(), err
}

func (r *request) param(name string) string {
	return model.Normalize(strings.TrimSpace(r.URL.Query().Get(name)))
}

// ask looks something up in the store itself, unless that is known to be away.
func ask[T any](r *request, lookUp func(context.Context) (T, error)) (answer T, err error) {
	if r.Err != nil {
		return answer, r.Err
	}
	ctx, cancel := context.WithTimeout(r.Context(), storeTimeout)
	defer cancel()
	return lookUp(ctx)
}
