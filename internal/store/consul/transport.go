package consul

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// statusError is an answer that is neither a result nor a transaction's refusal.
type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.code, e.text))
}

var (
	errNotConsul = errors.New("the answer is not from Consul's KV API: check the address and its path")
	errFiltered  = errors.New("results were filtered by ACLs")
)

// streamKey marks a request whose body a func(io.Reader) error reads as it arrives, in
// place of the API client.
type streamKey struct{}

// transport sends the token, and sees what the API client hides: the status, the date and the raw body.
type transport struct {
	next  http.RoundTripper
	store *Store
	token string
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("X-Consul-Token", t.token)
	}
	sent := time.Now()
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if err := t.inspect(request, response, sent); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	stream, ok := request.Context().Value(streamKey{}).(func(io.Reader) error)
	if !ok || response.StatusCode != http.StatusOK {
		return response, nil
	}
	err = stream(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(strings.NewReader("null"))
	return response, nil
}

func (t *transport) inspect(request *http.Request, response *http.Response, sent time.Time) error {
	t.store.contact.answered.Store(true)
	isKV := strings.Contains(request.URL.Path, "/v1/kv/") && request.Method == http.MethodGet
	switch code := response.StatusCode; {
	case code == http.StatusNotFound && strings.Contains(request.URL.Path, "/v1/session/renew/"):
		return nil
	case code == http.StatusNotFound && !isKV:
		return errNotConsul
	case code != http.StatusOK && code != http.StatusConflict && code != http.StatusNotFound:
		// Redirects end here too, so the token never follows one to another host.
		return &statusError{code: code, text: t.excerpt(response.Body)}
	case isKV && response.Header.Get("X-Consul-Index") == "":
		return errNotConsul
	case isKV && response.Header.Get("X-Consul-Results-Filtered-By-ACLs") == "true":
		return errFiltered
	}
	if t.store.clock.observe(response.Header, sent) != nil {
		return fmt.Errorf("%w: it has no Date header", errNotConsul)
	}
	return nil
}

// excerpt returns the start of an error page, fit to print.
func (t *transport) excerpt(body io.Reader) string {
	raw, _ := io.ReadAll(io.LimitReader(body, 4096))
	text := strings.TrimSpace(string(raw))
	if t.token != "" {
		text = strings.ReplaceAll(text, t.token, "<token>")
	}
	return fmt.Sprintf("%.300q", text)
}
