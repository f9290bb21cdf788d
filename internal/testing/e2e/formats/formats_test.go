// Package formats_test opens what earlier releases stored. Every release must pass it.
//
// Each directory of testdata is one moment of one site, as a release wrote it: main.tf applied
// to Consul, and a few commands. Never regenerate one; give a new format its own directory.
//
//	consul-kv.json     consul kv export ipam/
//	export.jsonl       ipam export
//	ipam.db.gz         that export, imported into the embedded store
//	terraform.tfstate  the state of main.tf
//	claims.csv         ipam list --csv
//	history.csv        ipam history --csv, from format 2 on
package formats_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is a directory of testdata, with what it is known to hold.
type fixture struct {
	dir string
	// justAfter is a moment at which its leases run and its freed address cools.
	justAfter time.Time
	// ofProd counts the claims of the owner prod, as they are listed.
	ofProd int
	// counts has the used and the cooling addresses of each pool, and picks its next address.
	counts, picks map[string]string
	// more checks what came with the format.
	more func(fixture, *site.Site)
}

var format1 = fixture{
	dir: "format1", justAfter: time.Date(2027, time.January, 2, 18, 45, 0, 0, time.UTC), ofProd: 5,
	counts: map[string]string{"lan": "71 1", "paged": "151 0", "child": "1 0", "frozen": "0 0"},
	picks:  map[string]string{"lan": "10.20.0.62", "paged": "10.20.1.151", "child": "10.20.2.2"},
}

var format2 = fixture{
	dir: "format2", justAfter: time.Date(2027, time.January, 4, 16, 15, 0, 0, time.UTC), ofProd: 8,
	counts: map[string]string{"lan": "75 2", "paged": "205 0", "child": "1 0", "frozen": "0 0"},
	picks:  map[string]string{"lan": "10.20.1.204", "paged": "10.20.0.6", "child": "10.20.2.2"},
	more: func(f fixture, s *site.Site) {
		// An import adds the events of its own recovery.
		f.requireRows(s.T, "history.csv", regexp.MustCompile(`.*,recovery_.*\n`).ReplaceAllString(s.OK("history", "--csv"), ""))
		s.Exits(3, "ci-*", strings.Fields("claim node --owner ci-1 --name more --pool paged --namespace lab")...)
		require.Equal(s.T, "the retained address", s.OK(strings.Fields("claim vip --owner staging --name api")...), "10.20.0.70\n")
	},
}

var fixtures = []fixture{format1, format2}

func (f fixture) read(name string) []byte {
	return require.Must(os.ReadFile(filepath.Join("testdata", f.dir, name)))
}

func (f fixture) inConsul(t *testing.T) *site.Site {
	t.Helper()
	s := site.New(t)
	s.Advance(time.Until(f.justAfter))
	var pairs []*api.KVPair
	require.NoError(t, json.Unmarshal(f.read("consul-kv.json"), &pairs))
	for _, pair := range pairs {
		pair.Key = s.Prefix + strings.TrimPrefix(pair.Key, model.DefaultKeyPrefix)
		require.Must(s.Agent.Client().KV().Put(pair, nil))
	}
	return s
}

func (f fixture) inFile(t *testing.T) *site.Site {
	t.Helper()
	s := site.OnFile(t)
	s.Advance(time.Until(f.justAfter))
	unpacked := require.Must(gzip.NewReader(bytes.NewReader(f.read("ipam.db.gz"))))
	require.NoError(t, os.WriteFile(s.File, require.Must(io.ReadAll(unpacked)), 0o600))
	return s
}

func (f fixture) imported(t *testing.T) *site.Site {
	t.Helper()
	s := site.OnFile(t)
	s.Advance(time.Until(f.justAfter))
	s.OK("import", filepath.Join("testdata", f.dir, "export.jsonl"))
	s.OK("recover", "--finish", "--yes")
	return s
}

func (f fixture) state(s *site.Site) *testenv.Workspace {
	s.T.Helper()
	w := s.Workspace()
	for _, name := range []string{"main.tf", "terraform.tfstate"} {
		w.Write(name, string(f.read(name)))
	}
	w.Init()
	return w
}

func TestStoredData(t *testing.T) {
	t.Parallel()
	for _, f := range fixtures {
		for name, open := range map[string]func(*testing.T) *site.Site{"consul": f.inConsul, "file": f.inFile, "export": f.imported} {
			t.Run(f.dir+"/"+name, func(t *testing.T) {
				t.Parallel()
				f.requireWorking(open(t))
			})
		}
	}
}

func TestTerraformState(t *testing.T) {
	t.Parallel()
	for _, f := range fixtures {
		t.Run(f.dir, func(t *testing.T) {
			testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
				s := f.inConsul(t).Using(cli)
				w := f.state(s)
				w.RequireEmptyPlan("-refresh=false")
				w.RequireEmptyPlan()
				f.pickInEachPool(s)
				w.RequireEmptyPlan()
				s.OK("recover")
			})
		})
	}
}

// requireWorking reads all that the fixture holds, and then writes to it.
func (f fixture) requireWorking(s *site.Site) {
	t, ctx := s.T, s.T.Context()
	f.requireRows(t, "claims.csv", s.OK("list", "--csv"))
	s.OK("check")
	require.Equal(t, "the claims that the index leads to", len(s.List("--owner", "prod")), f.ofProd)
	for pool, want := range f.counts {
		report := require.Must(s.Core.Report(ctx, pool))
		require.Equal(t, "used and cooling in "+pool, fmt.Sprint(report.Used, report.Cooling), want)
	}
	if f.more != nil {
		f.more(f, s)
	}
	f.pickInEachPool(s)
	if _, err := s.Core.Claim(ctx, model.Request{Pool: "frozen", Spec: model.Spec{Kind: model.KindNode, Owner: "new"}}); !errors.Is(err, model.ErrFrozen) {
		t.Errorf("the frozen pool answered %v", err)
	}
	for _, outcome := range s.Core.FreeWithChildren(ctx, require.Must(s.Core.Records(ctx, model.Filter{})), nil) {
		require.NoError(t, outcome.Err)
	}
	site.RequireClaims(t, s.Core)
}

// pickInEachPool shows that picks go on from each pool's cursor.
func (f fixture) pickInEachPool(s *site.Site) {
	s.T.Helper()
	for pool, want := range f.picks {
		grant := site.Claim(s.T, s.Core, model.Request{Pool: pool, Spec: model.Spec{Kind: model.KindNode, Owner: "new", Namespace: "lab"}})
		require.Equal(s.T, "the pick in "+pool, grant.Addresses()[0], want)
	}
}

// requireRows compares a listing with a saved one. Columns may have been added at the end.
func (f fixture) requireRows(t *testing.T, name, listing string) {
	t.Helper()
	want := require.Must(csv.NewReader(bytes.NewReader(f.read(name))).ReadAll())
	got := require.Must(csv.NewReader(strings.NewReader(listing)).ReadAll())
	for i := range got {
		got[i] = got[i][:len(want[0])]
	}
	require.Equal(t, name, got, want)
}
