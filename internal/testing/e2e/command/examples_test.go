package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// example is a copy of a folder of examples/ whose platform has been applied.
type example struct {
	t *testing.T
	*testenv.Workspace
}

func openExample(s *site.Site, cli testenv.CLI, name string, env ...string) example {
	t := s.T
	t.Helper()
	bin := t.TempDir()
	require.NoError(t, os.Symlink(testenv.Binary(t), filepath.Join(bin, "ipam")))
	env = append(env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TERRAFORM="+cli.Path)
	w := testenv.NewWorkspace(t, cli, append(s.Env(), env...)...)
	source := filepath.Join(testenv.Root(t), "examples", name)
	for _, pattern := range []string{"*.sh", "*/*.tf"} {
		paths, err := filepath.Glob(filepath.Join(source, pattern))
		require.NoError(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			info, err := os.Stat(path)
			require.NoError(t, err)
			relative := strings.TrimPrefix(path, source)
			w.Write(relative, string(content))
			require.NoError(t, os.Chmod(filepath.Join(w.Dir, relative), info.Mode()))
		}
	}
	w.Run("-chdir=platform", "init")
	w.Run("-chdir=platform", "apply", "-auto-approve")
	return example{t, w}
}

func (e example) script(name string, args ...string) *testenv.Process {
	cmd := exec.Command(filepath.Join(e.Dir, name), args...)
	cmd.Env = e.Command().Env
	return testenv.Start(e.t, cmd)
}

func TestCIClusterExample(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.New(t)
		e := openExample(s, cli, "ci-cluster")
		states := func() []string {
			keys, _, err := s.Agent.Client().KV().Keys("ci-states/ci-"+s.Prefix, "", &api.QueryOptions{RequireConsistent: true})
			require.NoError(t, err)
			return keys
		}
		s.ClaimNode("prod", "bystander", "--pool", "ci", "--ttl", "1h")

		failed := site.Finish(e.script("pipeline.sh", s.Prefix+"-1", "sh", "-c", `echo "testing $ENDPOINT"; exit 5`)).Require(t, 5, "")
		require.Text(t, failed.Stdout, "testing https://10.30.0.")
		s.RequireNames("bystander")
		require.Equal(t, "states", states(), nil)

		owner := "ci-" + s.Prefix + "-2"
		killed := e.script("pipeline.sh", s.Prefix+"-2", "sh", "-c", "echo now testing; sleep 600")
		require.Eventually(t, "the run tests", func() bool { return strings.Contains(killed.Stdout(), "now testing") })
		require.NoError(t, killed.SignalGroup(syscall.SIGKILL))
		require.Equal(t, "states", states(), []string{"ci-states/" + owner})
		// As a killed apply leaves it: held, but in no state.
		_, err := s.Core.Claim(t.Context(), model.Request{Pool: "ci", Spec: model.Spec{
			Kind: model.KindNode, Owner: owner, Name: "unsaved", TTL: model.Duration(4 * time.Hour), Labels: model.Labels{"made_for": "ci-run"},
		}})
		require.NoError(t, err)

		site.Finish(e.script("cleanup.sh", "true")).Require(t, 0, "")
		s.Advance(5 * time.Hour)
		site.Finish(e.script("cleanup.sh", "false")).Require(t, 1, "")
		s.RequireNames("api", "bystander", "control-plane", "unsaved", "worker")

		cleaned := site.Finish(e.script("cleanup.sh", "echo", "deleting the machines of")).Require(t, 0, "")
		require.Text(t, cleaned.Stdout, "deleting the machines of "+owner)
		require.Text(t, cleaned.Stdout, "4 destroyed")
		s.RequireNames("bystander")
		require.Equal(t, "states", states(), nil)
	})
}

func TestAutoscalerHooksExample(t *testing.T) {
	t.Parallel()
	s, machines := site.New(t), filepath.Join(t.TempDir(), "machines")
	require.NoError(t, os.Mkdir(machines, 0o700))
	e := openExample(s, testenv.CLIs(t)[0], "autoscaler-hooks", "CLUSTER=prod", "MACHINES="+machines, "EVERY=200ms")
	for _, node := range []string{"w1", "w2", "w3", "w1"} {
		site.Finish(e.script("scale-up.sh", node)).Require(t, 0, "")
	}
	machine, err := os.ReadFile(filepath.Join(machines, "w1"))
	require.NoError(t, err)
	require.Equal(t, "w1", string(machine), "address=10.40.0.10/24 gateway=10.40.0.1 dns=10.40.0.2\n")
	site.Finish(e.script("scale-down.sh", "w2")).Require(t, 0, "")
	s.RequireNames("w1", "w3")

	// w3 vanishes with no hook, and then the cloud cannot be asked for a while.
	require.NoError(t, os.Remove(filepath.Join(machines, "w3")))
	require.NoError(t, os.Rename(machines, machines+".away"))
	s.Advance(time.Hour)
	s.ClaimNode("prod", "booting", "--pool", "workers")
	loop := e.script("reconcile.sh")
	require.Eventually(t, "two rounds have failed", func() bool { return strings.Count(loop.Stderr(), "inventory command failed") >= 2 })
	s.RequireNames("booting", "w1", "w3")

	require.NoError(t, os.Rename(machines+".away", machines))
	require.Eventually(t, "the loop reports w3", func() bool { return strings.Contains(loop.Stdout(), "w3") })
	require.NoError(t, loop.Signal(syscall.SIGTERM))
	site.Finish(loop).Require(t, 0, "")
	s.RequireNames("booting", "w1")
}
