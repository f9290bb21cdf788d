package site

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tfjson "github.com/hashicorp/terraform-json"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

// Vars are values of input variables.
type Vars = map[string]any

// State is one working directory of Terraform or OpenTofu.
type State struct {
	*testenv.Workspace
	T *testing.T

	provider string
	vars     Vars
}

// Workspace returns an empty workspace that finds the store through its environment.
func (s *Site) Workspace(env ...string) *testenv.Workspace {
	s.T.Helper()
	return testenv.NewWorkspace(s.T, s.CLI, append(s.Env(), env...)...)
}

// Provider returns the provider block that names the store and the owner.
func (s *Site) Provider(owner string) string {
	store := fmt.Sprintf("file = %q", s.File)
	if s.File == "" {
		store = fmt.Sprintf("consul = { address = %q }", s.Proxy.Address)
	}
	return fmt.Sprintf("provider \"ipam\" {\n%s\nkey_prefix = %q\nowner = %q\n}\n", store, s.Prefix, owner)
}

// State returns an initialised state with the Provider block and the configuration.
func (s *Site) State(owner, configuration string) *State {
	s.T.Helper()
	st := &State{Workspace: testenv.NewWorkspace(s.T, s.CLI, s.machineEnv()...), T: s.T, provider: s.Provider(owner), vars: Vars{}}
	st.Set(configuration)
	st.Init()
	return st
}

// Set replaces the configuration, and keeps the provider block.
func (st *State) Set(configuration string) { st.Configure(st.provider + configuration) }

// SetVars changes the given variables and keeps the others.
func (st *State) SetVars(values Vars) *State {
	st.T.Helper()
	maps.Copy(st.vars, values)
	st.Write("terraform.tfvars.json", string(require.Must(json.Marshal(st.vars))))
	return st
}

// Edit replaces text in one of the files, as a guide tells its reader to.
func (st *State) Edit(name, old, replacement string) {
	st.T.Helper()
	content := string(require.Must(os.ReadFile(filepath.Join(st.Dir, name))))
	if !strings.Contains(content, old) {
		st.T.Fatalf("%s does not hold %q", name, old)
	}
	st.Write(name, strings.Replace(content, old, replacement, 1))
}

// Outputs decodes the state's outputs, by name, into a struct or map.
func Outputs[T any](st *State) (values T) {
	st.T.Helper()
	st.Outputs(&values)
	return values
}

// AtOnce runs "apply" or "destroy" in all the states at the same time.
func AtOnce(t *testing.T, command string, states ...*State) {
	t.Helper()
	var running []*testenv.Process
	for _, st := range states {
		running = append(running, st.Start(command, "-auto-approve"))
	}
	for _, process := range running {
		require.NoError(t, process.Wait())
	}
}

// Actions maps each resource that a plan changes to what it does, such as "delete create".
func Actions(plan *tfjson.Plan) map[string]string {
	all := map[string]string{}
	for _, change := range plan.ResourceChanges {
		if !change.Change.Actions.NoOp() {
			all[change.Address] = strings.Trim(fmt.Sprint(change.Change.Actions), "[]")
		}
	}
	return all
}
