package provider_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hashicorp/go-hclog"
	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// site is a key prefix on the shared Consul, seen both by a CLI and by the test itself.
type site struct {
	t        *testing.T
	cli      testenv.CLI
	settings connect.Settings
	core     *ipam.Service
}

func newSite(t *testing.T, cli testenv.CLI) *site {
	s := &site{t: t, cli: cli}
	s.use(connect.Settings{Consul: &connect.Consul{Address: testenv.SharedConsul(t).Address}, KeyPrefix: testenv.KeyPrefix(t)})
	return s
}

func (s *site) use(settings connect.Settings) {
	s.settings, s.core = settings, must(connect.Open(settings, hclog.NewNullLogger()))
	s.t.Cleanup(s.core.Close)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) provider(owner string) string {
	store := fmt.Sprintf("file = %q", s.settings.File)
	if s.settings.Consul != nil {
		store = fmt.Sprintf("consul = { address = %q }", s.settings.Consul.Address)
	}
	return fmt.Sprintf("provider \"ipam\" {\n%s\nkey_prefix = %q\nowner = %q\n}\n", store, s.settings.KeyPrefix, owner)
}

// state is one Terraform state of one owner.
type state struct {
	*testenv.Workspace
	site  *site
	owner string
}

func (s *site) state(owner, configuration string) *state {
	st := &state{Workspace: testenv.NewWorkspace(s.t, s.cli), site: s, owner: owner}
	st.set(configuration)
	st.Init()
	return st
}

func (st *state) set(configuration string) { st.Configure(st.site.provider(st.owner) + configuration) }

func (s *site) pool(name string, ranges ...string) *model.Pool {
	return must(s.core.CreatePool(s.t.Context(), model.Definition{Name: name, Ranges: must(addrs.ParseRanges(ranges...))}))
}

func (s *site) claims(f model.Filter) []model.Claim { return must(s.core.List(s.t.Context(), f)) }

// holdings maps the name of each claim to its addresses.
func (s *site) holdings() map[string]string {
	held := map[string]string{}
	for _, c := range s.claims(model.Filter{}) {
		held[c.Name] = strings.TrimSpace(held[c.Name] + " " + strings.Join(c.Addresses(), " "))
	}
	return held
}

func (s *site) releaseByHand(f model.Filter) {
	for _, outcome := range s.core.Free(s.t.Context(), s.claims(f), nil) {
		if outcome.Err != nil {
			s.t.Fatal(outcome.Err)
		}
	}
}

func (s *site) take(owner, pool, address string) {
	must(s.core.Claim(s.t.Context(), model.Request{
		Spec: model.Spec{Kind: model.KindNode, Owner: owner, Name: owner}, Pool: pool, Asked: addrs.Host(must(addrs.ParseAddr(address))),
	}))
}

func (s *site) wipe() {
	must(testenv.SharedConsul(s.t).Client().KV().DeleteTree(s.settings.KeyPrefix+"/", nil))
	s.use(s.settings)
}

// actions maps each resource that a plan changes to what it does, such as "delete create".
func actions(plan *tfjson.Plan) map[string]string {
	all := map[string]string{}
	for _, change := range plan.ResourceChanges {
		if !change.Change.Actions.NoOp() {
			all[change.Address] = strings.Trim(fmt.Sprint(change.Change.Actions), "[]")
		}
	}
	return all
}

func requireText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(testenv.Unwrap(text), part) {
			t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// requireSame compares by printed form, which sorts maps.
func requireSame[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Fatalf("%s:\n got %v\nwant %v", what, got, want)
	}
}
