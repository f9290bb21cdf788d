package site

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/testenv"
)

// CopyExample returns a copy of a directory under examples/, not yet initialised.
func (s *Site) CopyExample(dir string) *State {
	s.T.Helper()
	workspace := s.Workspace()
	for name, content := range ExampleFiles(s.T) {
		workspace.Write(name, content)
	}
	workspace.Dir = filepath.Join(workspace.Dir, dir)
	openstack, err := exec.LookPath("terraform-provider-openstack")
	if err != nil {
		s.T.Fatalf("%v; `make test` installs it", err)
	}
	for _, registry := range []string{"registry.terraform.io", "registry.opentofu.org"} {
		require.NoError(s.T, workspace.AddProvider(registry+"/terraform-provider-openstack/openstack", "1.0.0", openstack))
	}
	return &State{Workspace: workspace, T: s.T, vars: Vars{}}
}

// OpenExample returns an initialised example with the given variables.
func (s *Site) OpenExample(dir string, values Vars) *State {
	s.T.Helper()
	opened := s.CopyExample(dir).SetVars(values)
	opened.Init()
	return opened
}

// ApplyExample is OpenExample and an apply.
func (s *Site) ApplyExample(dir string, values Vars) *State {
	s.T.Helper()
	applied := s.OpenExample(dir, values)
	applied.Apply()
	return applied
}

// ExampleFiles returns the content of examples/ by path, less what running an example leaves there.
func ExampleFiles(t *testing.T) map[string]string {
	t.Helper()
	root := os.DirFS(filepath.Join(testenv.Root(t), "examples"))
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(root, ".", func(path string, entry fs.DirEntry, err error) error {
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
