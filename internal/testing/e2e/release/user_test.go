package release_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/require"

	"terraform-provider-ipam/internal/testing/testenv"
)

// user has an empty home, and shares only Go's caches and settings with the developer.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T) user {
	t.Helper()
	u := user{t: t, home: t.TempDir(), env: testenv.Environ()}
	names := []string{"GOCACHE", "GOMODCACHE", "GOPATH", "GOENV"}
	for i, value := range strings.Split(u.run(u.home, "go", append([]string{"env"}, names...)...), "\n") {
		u.env = append(u.env, names[i]+"="+value)
	}
	// Variables given to the developer's own make must not steer the install out of this home.
	u.env = slices.DeleteFunc(u.env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"MAKEFLAGS", "VERSION", "BINDIR", "PLUGINDIR", "ARGS"}, name) || strings.HasPrefix(name, "GIT_")
	})
	u.env = append(u.env, "HOME="+u.home)
	return u
}

func (u user) run(dir, program string, args ...string) string {
	u.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, u.env
	process := testenv.Start(u.t, cmd)
	if err := process.Wait(); err != nil {
		u.t.Fatalf("%v\n%s", err, process.Stdout())
	}
	return strings.TrimSpace(process.Stdout())
}

// clone publishes the working tree, uncommitted edits included, as a tagged repository, and clones that.
func (u user) clone() string {
	u.t.Helper()
	origin, clone := u.t.TempDir(), u.t.TempDir()
	u.run(origin, "git", "init", "--bare")
	for _, args := range [][]string{{"add", "--all"}, {"commit", "--message=Release"}, {"tag", "v" + version}} {
		u.run(testenv.Root(u.t), "git", append([]string{
			"--git-dir=" + origin, "--work-tree=.", "-c", "user.name=test", "-c", "user.email=test@example.com",
		}, args...)...)
	}
	u.run(clone, "git", "clone", "file://"+origin, ".")
	return clone
}

func (u user) requireProviderWorks() {
	u.t.Helper()
	for _, cli := range testenv.CLIs(u.t) {
		dir := u.t.TempDir()
		write(u.t, filepath.Join(dir, "main.tf"), testenv.RequiredProviders+`
provider "ipam" {
  file  = "ipam.db"
  owner = "first"
}

resource "ipam_pool" "lan" {
  name    = "lan"
  subnets = [{ cidr = "10.0.0.0/24", gateway = "10.0.0.1" }]
}

resource "ipam_node_ip" "node" {
  pool = ipam_pool.lan.name
}

output "address" {
  value = ipam_node_ip.node.address_cidr
}
`)
		if got := u.run(dir, cli.Path, "init", "-no-color"); !strings.Contains(got, testenv.ProviderSource+" v"+version) {
			u.t.Errorf("%s did not install version %s:\n%s", cli.Name, version, got)
		}
		u.run(dir, cli.Path, "apply", "-auto-approve")
		if got := u.run(dir, cli.Path, "output", "-raw", "address"); got != "10.0.0.2/24" {
			u.t.Errorf("%s got the address %q", cli.Name, got)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
}
