package testenv

import (
	"net/http"
	"net/url"
	"time"
)

// Request is what a Hook sees of a request.
type Request struct {
	Method string
	Path   string
	Query  url.Values
	Header http.Header
	Body   []byte
}

// Hook picks the fate of a request. Hooks run concurrently, and one that blocks holds its request back.
type Hook func(Request) Action

// Action is the fate of one request. The zero value passes it on; fields combine, in the order listed.
type Action struct {
	// Status, when set, is answered with Body, and nothing is forwarded.
	Status int
	Body   string
	// DropRequest closes the connection, and nothing is forwarded.
	DropRequest bool
	// Rewrite and RewriteQuery, when set, are forwarded in place of the request's body and query.
	Rewrite      []byte
	RewriteQuery url.Values
	// HoldRequest keeps the request until the channel closes, then delivers it even if the client has gone.
	HoldRequest <-chan struct{}
	// FailEarly closes the client's connection before a held request is delivered.
	FailEarly bool
	// Delivered is called with the target's status (0 if it gave none) before the client hears anything.
	Delivered func(status int)
	// HoldReply keeps the reply until the channel closes.
	HoldReply <-chan struct{}
	// DropReply closes the connection in place of the reply.
	DropReply bool
	// DateShift moves the reply's Date header, which is the store's clock.
	DateShift time.Duration
	// ReplyHeader is added to the reply.
	ReplyHeader http.Header
	// EditReply, when set, changes the reply's body.
	EditReply func([]byte) []byte
}

// Pass forwards the request untouched.
func Pass() Action { return Action{} }

// DropReply forwards the request and closes the connection without an answer.
func DropReply() Action { return Action{DropReply: true} }

// HoldRequest delivers the request once release is closed, even if the client gave up.
func HoldRequest(release <-chan struct{}) Action { return Action{HoldRequest: release} }

// HoldReply forwards the request and answers once release is closed.
func HoldReply(release <-chan struct{}) Action { return Action{HoldReply: release} }

// Answer replies without forwarding.
func Answer(status int, body string) Action { return Action{Status: status, Body: body} }

// ShiftDate makes the target's clock look ahead by the given time.
func ShiftDate(by time.Duration) Action { return Action{DateShift: by} }

// After returns a channel that closes after the given time, for HoldRequest and HoldReply.
func After(wait time.Duration) <-chan struct{} {
	release := make(chan struct{})
	time.AfterFunc(wait, func() { close(release) })
	return release
}
