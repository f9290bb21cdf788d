// Package examples_test applies the configurations under examples/ as their guides describe.
package examples_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

type vars = map[string]any

// site is one store and the states that share it.
type site struct {
	t   *testing.T
	cli testenv.CLI
	env []string
}

func newSite(t *testing.T, cli testenv.CLI) site {
	t.Helper()
	return site{t, cli, append(testenv.SharedConsul(t).Env(), "IPAM_KEY_PREFIX="+testenv.KeyPrefix(t))}
}

// eachCLI runs the test on each CLI, with a store of its own.
func eachCLI(t *testing.T, test func(*testing.T, site)) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) { test(t, newSite(t, cli)) })
}

// state is a copy of one example directory.
type state struct {
	*testenv.Workspace
	t    *testing.T
	vars vars
}

// copyOf returns an example that is not yet initialised.
func (s site) copyOf(example string) *state {
	s.t.Helper()
	workspace := testenv.NewWorkspace(s.t, s.cli, s.env...)
	for name, content := range exampleFiles(s.t) {
		workspace.Write(name, content)
	}
	workspace.Dir = filepath.Join(workspace.Dir, example)
	openstack, err := exec.LookPath("terraform-provider-openstack")
	if err != nil {
		s.t.Fatalf("%v; `make test` installs it", err)
	}
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		must(s.t, workspace.AddProvider(registry+"/terraform-provider-openstack/openstack", "1.0.0", openstack))
	}
	return &state{workspace, s.t, vars{}}
}

// open returns an initialised example with the given variables.
func (s site) open(example string, values vars) *state {
	s.t.Helper()
	opened := s.copyOf(example).set(values)
	opened.Init()
	return opened
}

func (s site) apply(example string, values vars) *state {
	s.t.Helper()
	applied := s.open(example, values)
	applied.Apply()
	return applied
}

// set changes the given variables and keeps the others.
func (s *state) set(values vars) *state {
	s.t.Helper()
	for name, value := range values {
		s.vars[name] = value
	}
	encoded, err := json.Marshal(s.vars)
	must(s.t, err)
	s.Write("terraform.tfvars.json", string(encoded))
	return s
}

// edit replaces text in one of the example's files, as a guide tells its reader to.
func (s *state) edit(name, old, replacement string) {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.Dir, name))
	must(s.t, err)
	requireText(s.t, string(content), old)
	s.Write(name, strings.Replace(string(content), old, replacement, 1))
}

func outputs[T any](s *state) T {
	s.t.Helper()
	var values T
	s.Outputs(&values)
	return values
}

// exampleFiles returns the content of examples/ by path, less what running an example leaves there.
func exampleFiles(t *testing.T) map[string]string {
	t.Helper()
	root := os.DirFS(filepath.Join(testenv.Root(t), "examples"))
	files := map[string]string{}
	must(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".terraform":
			return fs.SkipDir
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), strings.Contains(entry.Name(), ".tfstate"):
			return nil
		}
		content, err := fs.ReadFile(root, path)
		files[path] = string(content)
		return err
	}))
	return files
}

// atOnce runs "apply" or "destroy" in all the states at the same time.
func atOnce(t *testing.T, command string, states ...*state) {
	t.Helper()
	var running []*testenv.Process
	for _, s := range states {
		running = append(running, s.Start(command, "-auto-approve"))
	}
	for _, process := range running {
		must(t, process.Wait())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func requireText(t *testing.T, text, want string) {
	t.Helper()
	if !strings.Contains(strings.ToLower(text), strings.ToLower(want)) {
		t.Fatalf("want %q in:\n%s", want, text)
	}
}

// requireDocument compares two YAML or JSON documents by value.
func requireDocument(t *testing.T, what, got, want string) {
	t.Helper()
	var gotValue, wantValue any
	must(t, yaml.Unmarshal([]byte(got), &gotValue))
	must(t, yaml.Unmarshal([]byte(want), &wantValue))
	requireEqual(t, what, gotValue, wantValue)
}
