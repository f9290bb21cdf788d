// Package formats_test opens what earlier releases stored. Every release must pass it.
//
// testdata/format1 is one moment of one site, as the first release wrote it: main.tf applied
// to Consul, and a few commands. Never regenerate it; give a new format its own directory.
//
//	consul-kv.json     consul kv export ipam/
//	export.jsonl       ipam export
//	ipam.db.gz         that export, imported into the embedded store
//	terraform.tfstate  the state of main.tf
//	claims.csv         ipam list --csv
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
	"slices"
	"strings"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
	"terraform-provider-ipam/internal/store/bolt"
	"terraform-provider-ipam/internal/store/consul"
	"terraform-provider-ipam/internal/testing/testenv"
)

// justAfter is a moment at which the fixtures' leases run and their freed address cools.
var justAfter = time.Date(2027, time.January, 2, 18, 45, 0, 0, time.UTC)

type stoppedClock struct{ store.Store }

func (stoppedClock) Now() time.Time { return justAfter }

func fixture(t *testing.T, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", "format1", name))
	require.NoError(t, err)
	return content
}

func serviceOn(t *testing.T, backend store.Store) *ipam.Service {
	t.Helper()
	service, err := ipam.New(stoppedClock{backend}, ipam.Options{})
	require.NoError(t, err)
	t.Cleanup(service.Close)
	return service
}

func consulWithKeys(t *testing.T) *testenv.Agent {
	t.Helper()
	agent := testenv.Consul(t)
	var pairs []*api.KVPair
	require.NoError(t, json.Unmarshal(fixture(t, "consul-kv.json"), &pairs))
	for _, pair := range pairs {
		_, err := agent.Client().KV().Put(pair, nil)
		require.NoError(t, err)
	}
	return agent
}

func TestConsulKeys(t *testing.T) {
	t.Parallel()
	backend, err := consul.Open(consul.Config{Address: consulWithKeys(t).Address}, hclog.NewNullLogger())
	require.NoError(t, err)
	requireWorkingSite(t, serviceOn(t, backend))
}

func TestEmbeddedFile(t *testing.T) {
	t.Parallel()
	unpacked, err := gzip.NewReader(bytes.NewReader(fixture(t, "ipam.db.gz")))
	require.NoError(t, err)
	content, err := io.ReadAll(unpacked)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "ipam.db")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	backend, err := bolt.Open(path)
	require.NoError(t, err)
	requireWorkingSite(t, serviceOn(t, backend))
}

func TestExport(t *testing.T) {
	t.Parallel()
	backup, err := ipam.ReadBackup(bytes.NewReader(fixture(t, "export.jsonl")))
	require.NoError(t, err)
	backend, err := bolt.Open(filepath.Join(t.TempDir(), "ipam.db"))
	require.NoError(t, err)
	service := serviceOn(t, backend)
	require.Must(service.Import(t.Context(), backup, nil))
	requireWorkingSite(t, service)
}

func TestTerraformState(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		proxy := testenv.NewProxy(t, consulWithKeys(t).Address)
		proxy.SetHook(func(testenv.Request) testenv.Action { return testenv.ShiftDate(time.Until(justAfter)) })
		w := testenv.NewWorkspace(t, cli, "CONSUL_HTTP_ADDR="+proxy.Address)
		for _, name := range []string{"main.tf", "terraform.tfstate"} {
			w.Write(name, string(fixture(t, name)))
		}
		w.Init()
		w.RequireEmptyPlan("-refresh=false")
		w.RequireEmptyPlan()
	})
}

// requireWorkingSite reads all that the fixtures hold, and then writes to it.
func requireWorkingSite(t *testing.T, service *ipam.Service) {
	ctx := t.Context()
	claims, err := service.List(ctx, model.Filter{})
	require.NoError(t, err)
	requireListed(t, claims)
	requireSound(t, service, len(claims))
	if owned, err := service.List(ctx, model.Filter{Owner: "prod"}); len(owned) != 5 {
		t.Errorf("the index leads to %d claims of prod, %v", len(owned), err)
	}
	for pool, want := range map[string]string{"lan": "71 1", "paged": "151 0", "child": "1 0", "frozen": "0 0"} {
		if report, err := service.Report(ctx, pool); err != nil || fmt.Sprint(report.Used, report.Cooling) != want {
			t.Errorf("pool %s has %s used and %s cooling, want %s: %v", pool, report.Used, report.Cooling, want, err)
		}
	}

	// Picks go on from each pool's cursor.
	for pool, want := range map[string]string{"lan": "10.20.0.62", "paged": "10.20.1.151", "child": "10.20.2.2"} {
		grant, err := service.Claim(ctx, model.Request{Pool: pool, Spec: model.Spec{Kind: model.KindNode, Owner: "new", Namespace: "lab"}})
		require.NoError(t, err)
		if got := grant.Addresses()[0]; got != want {
			t.Errorf("pool %s picked %s, want %s", pool, got, want)
		}
		claims = append(claims, grant.Claim)
	}
	if _, err := service.Claim(ctx, model.Request{Pool: "frozen", Spec: model.Spec{Kind: model.KindNode, Owner: "new"}}); !errors.Is(err, model.ErrFrozen) {
		t.Errorf("the frozen pool answered %v", err)
	}
	for _, outcome := range service.FreeWithChildren(ctx, claims, nil) {
		require.NoError(t, outcome.Err)
	}
	requireSound(t, service, 0)
}

func requireListed(t *testing.T, claims []model.Claim) {
	t.Helper()
	rows, err := csv.NewReader(bytes.NewReader(fixture(t, "claims.csv"))).ReadAll()
	require.NoError(t, err)
	timestamp := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.Format(time.RFC3339)
	}
	got := rows[:1:1]
	for _, c := range claims {
		labels := []byte("{}")
		if len(c.Labels) > 0 {
			labels, _ = json.Marshal(c.Labels)
		}
		got = append(got, []string{
			c.ID.String(), string(c.Kind), c.ID.Pool(), c.Owner, c.Name, string(labels), strings.Join(c.Addresses(), " "),
			string(c.Status(justAfter)), timestamp(c.ExpiresAt), timestamp(c.CreatedAt), string(c.MadeBy),
		})
	}
	if !slices.EqualFunc(got, rows, slices.Equal) {
		t.Errorf("the claims are\n%q, want\n%q", got, rows)
	}
}

func requireSound(t *testing.T, service *ipam.Service, claims int) {
	t.Helper()
	if checkup, err := service.Check(t.Context(), nil); err != nil || len(checkup.Problems) > 0 || checkup.Claims != claims {
		t.Errorf("the check found %+v, %v; want %d claims and no problem", checkup, err, claims)
	}
}
