// Package require holds the assertions that tests share. Each ends the test when it fails.
package require

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"

	"go.yaml.in/yaml/v3"

	"terraform-provider-ipam/internal/testing/testenv"
)

// NoError fails on an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(Message(err))
	}
}

// Must returns the value of a call that sets a scene, and panics on its error.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(Message(err))
	}
	return value
}

// Equal compares deeply.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// Message returns all that a user is told about an error.
func Message(err error) string {
	if advice := report.Advice(model.RemedyOf(err)); advice != "" {
		return err.Error() + "\n" + advice
	}
	return fmt.Sprint(err)
}

// Text looks for each part in the text, also with the CLIs' line wrapping undone.
func Text(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) && !strings.Contains(testenv.Unwrap(text), part) {
			t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

// Error looks for each part in the Message of an error, which must not be nil.
func Error(t testing.TB, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want one with %q", parts)
	}
	Text(t, Message(err), parts...)
}

// Document compares two YAML or JSON documents by value.
func Document(t testing.TB, what, got, want string) {
	t.Helper()
	var gotValue, wantValue any
	NoError(t, yaml.Unmarshal([]byte(got), &gotValue))
	NoError(t, yaml.Unmarshal([]byte(want), &wantValue))
	Equal(t, what, gotValue, wantValue)
}

// JSON decodes the text.
func JSON[T any](t testing.TB, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in:\n%s", err, text)
	}
	return value
}

// Eventually polls until the condition holds. Its limit is only there to end a test that hangs.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
