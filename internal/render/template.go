// Package render keeps a file up to date from a template of claims, and tells its reader.
package render

import (
	"bytes"
	"encoding/json"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"terraform-provider-ipam/internal/model"
)

// Data is what a template sees.
type Data struct {
	Claims []Claim
	// Serial rises whenever the rest of the file changes, as a DNS zone's must.
	Serial int64
}

// Claim leaves out the times of a lease, so that a renewal changes no file.
type Claim struct {
	ID, Kind, Pool, Owner, Name, Group string
	Labels                             map[string]string
	Addresses                          []netip.Addr
	CIDRs                              []netip.Prefix
	Port                               uint16
}

func newClaim(c *model.Claim) Claim {
	claim := Claim{
		ID: c.ID.String(), Kind: string(c.Kind), Pool: c.ID.Pool(), Owner: c.Owner, Name: c.Name, Group: c.Group,
		Labels: c.Labels, CIDRs: c.Blocks, Port: c.Port,
	}
	if c.Kind != model.KindPrefix {
		for _, block := range c.Blocks {
			claim.Addresses = append(claim.Addresses, block.Addr())
		}
	}
	return claim
}

// ReadTemplate parses a file as a Go text template.
func ReadTemplate(path string) (*template.Template, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	functions := template.FuncMap{"hostname": hostname, "json": asJSON}
	return template.New(filepath.Base(path)).Option("missingkey=zero").Funcs(functions).Parse(string(text))
}

func execute(t *template.Template, data Data) ([]byte, error) {
	var content bytes.Buffer
	err := t.Execute(&content, data)
	return content.Bytes(), err
}

// hostname returns the name, in the domain if one is given, or nothing if that is no host name
// by RFC 1123. It mends no name, since "db!" must not answer for "db".
func hostname(name string, domain ...string) string {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"
	for _, suffix := range domain {
		if !strings.HasSuffix(strings.ToLower(name), "."+strings.ToLower(suffix)) {
			name += "." + suffix
		}
	}
	for label := range strings.SplitSeq(name, ".") {
		if label == "" || len(label) > 63 || len(name) > 253 || strings.Trim(label, allowed) != "" || strings.Trim(label, "-") != label {
			return ""
		}
	}
	return name
}

func asJSON(value any) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}
