package raw_test

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/provider/raw"
)

var anyCase = raw.String.With(func(name string, a, b raw.Object) bool { return strings.EqualFold(a.String(name), b.String(name)) })

var schema = raw.NewSchema(raw.Attributes{"host": anyCase.Attr(raw.Optional, ""), "path": raw.String.Attr(raw.Optional, "")})

func TestAMisspeltAttributePanics(t *testing.T) {
	o := schema.New(nil)
	for use, call := range map[string]func(){
		"New":        func() { schema.New(raw.Values{"hots": raw.Text("a")}) },
		"Get":        func() { o.Get("hots") },
		"Set":        func() { o.Set("hots", raw.Text("a")) },
		"SetNull":    func() { o.SetNull("hots") },
		"SetUnknown": func() { o.SetUnknown("hots") },
		"Same":       func() { o.Same("hots", o) },
	} {
		t.Run(use, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, `no attribute "hots"`) {
					t.Errorf("recovered %s", got)
				}
			}()
			call()
		})
	}
}

func TestRefreshKeepsASpellingOnlyWhereTheTypeSaysSo(t *testing.T) {
	state := schema.New(raw.Values{"host": raw.Text("A"), "path": raw.Text("A")})
	state.Refresh(schema.New(raw.Values{"host": raw.Text("a"), "path": raw.Text("a")}))
	if got := state.String("host") + state.String("path"); got != "Aa" {
		t.Errorf("host and path are %q, want Aa", got)
	}
}
