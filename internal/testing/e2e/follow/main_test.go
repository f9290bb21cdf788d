// Package follow_test runs the commands that follow a store, serve and watch, against a real
// Consul, browser and HAProxy.
package follow_test

import (
	"html"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// server is a running `ipam serve`.
type server struct {
	t      *testing.T
	url    string
	client *http.Client
}

func serve(s *site.Site, flags ...string) server {
	s.T.Helper()
	process := s.Start(append([]string{"serve", "--listen", "127.0.0.1:0"}, flags...)...)
	require.Eventually(s.T, "serve prints its URL", func() bool {
		select {
		case <-process.Done():
			s.T.Fatal(process.Stderr())
		default:
		}
		return strings.HasSuffix(process.Stdout(), "/\n")
	})
	return server{s.T, strings.TrimSuffix(process.Stdout(), "/\n"), http.DefaultClient}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (w server) get(path string, edits ...func(*http.Request)) reply {
	w.t.Helper()
	request := require.Must(http.NewRequestWithContext(w.t.Context(), http.MethodGet, w.url+path, nil))
	for _, edit := range edits {
		edit(request)
	}
	response, err := w.client.Do(request)
	require.NoError(w.t, err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(require.Must(io.ReadAll(response.Body)))}
}

// text is the page as it reads, single-spaced.
func (w server) text(path string) string {
	text := regexp.MustCompile(`</?(a|b|code|span|time)\b[^>]*>`).ReplaceAllString(w.get(path).body, "")
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(text, " "))), " ")
}

// shows waits until the page has the first part, and then needs the others too.
func (w server) shows(path string, parts ...string) (text string) {
	w.t.Helper()
	defer func() {
		if w.t.Failed() {
			w.t.Log(text)
		}
	}()
	require.Eventually(w.t, path+" shows "+parts[0], func() bool {
		text = w.text(path)
		return strings.Contains(text, parts[0])
	})
	require.Text(w.t, text, parts...)
	return text
}

// shortWaits ends each blocking query soon, so that a test sees many.
func shortWaits(r testenv.Request) testenv.Action {
	if !r.Query.Has("index") {
		return testenv.Pass()
	}
	query := maps.Clone(r.Query)
	query.Set("wait", "30ms")
	return testenv.Action{RewriteQuery: query}
}

func storeAway(testenv.Request) testenv.Action { return testenv.Action{DropRequest: true} }
