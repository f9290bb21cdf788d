package command_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// example is a copy of a folder of examples/ whose platform has been applied.
type example struct {
	t *testing.T
	*testenv.Workspace
}

func openExample(s *site, cli testenv.CLI, name string, env ...string) example {
	t := s.t
	t.Helper()
	bin := t.TempDir()
	must(t, os.Symlink(testenv.Binary(t), filepath.Join(bin, "ipam")))
	env = append(env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "TERRAFORM="+cli.Path)
	w := testenv.NewWorkspace(t, cli, append(s.env(), env...)...)
	source := filepath.Join(testenv.Root(t), "examples", name)
	for _, pattern := range []string{"*.sh", "*/*.tf"} {
		paths, err := filepath.Glob(filepath.Join(source, pattern))
		must(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			info, err := os.Stat(path)
			must(t, err)
			relative := strings.TrimPrefix(path, source)
			w.Write(relative, string(content))
			must(t, os.Chmod(filepath.Join(w.Dir, relative), info.Mode()))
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
		s := newSite(t)
		e := openExample(s, cli, "ci-cluster")
		states := func() []string {
			keys, _, err := s.agent.Client().KV().Keys("ci-states/ci-"+s.prefix, "", &api.QueryOptions{RequireConsistent: true})
			must(t, err)
			return keys
		}
		s.claimNode("prod", "bystander", "--pool", "ci", "--ttl", "1h")

		failed := finish(e.script("pipeline.sh", s.prefix+"-1", "sh", "-c", `echo "testing $ENDPOINT"; exit 5`)).require(t, 5, "")
		requireText(t, failed.stdout, "testing https://10.30.0.")
		s.requireNames("bystander")
		requireEqual(t, "states", states(), nil)

		owner := "ci-" + s.prefix + "-2"
		killed := e.script("pipeline.sh", s.prefix+"-2", "sh", "-c", "echo now testing; sleep 600")
		eventually(t, "the run tests", func() bool { return strings.Contains(killed.Stdout(), "now testing") })
		must(t, killed.SignalGroup(syscall.SIGKILL))
		requireEqual(t, "states", states(), []string{"ci-states/" + owner})
		// As a killed apply leaves it: held, but in no state.
		_, err := s.core().Claim(t.Context(), model.Request{Pool: "ci", Spec: model.Spec{
			Kind: model.KindNode, Owner: owner, Name: "unsaved", TTL: model.Duration(4 * time.Hour), Labels: model.Labels{"made_for": "ci-run"},
		}})
		must(t, err)

		finish(e.script("cleanup.sh", "true")).require(t, 0, "")
		s.advance(5 * time.Hour)
		finish(e.script("cleanup.sh", "false")).require(t, 1, "")
		s.requireNames("api", "bystander", "control-plane", "unsaved", "worker")

		cleaned := finish(e.script("cleanup.sh", "echo", "deleting the machines of")).require(t, 0, "")
		requireText(t, cleaned.stdout, "deleting the machines of "+owner)
		requireText(t, cleaned.stdout, "5 destroyed")
		s.requireNames("bystander")
		requireEqual(t, "states", states(), nil)
	})
}

func TestAutoscalerHooksExample(t *testing.T) {
	t.Parallel()
	s, machines := newSite(t), filepath.Join(t.TempDir(), "machines")
	must(t, os.Mkdir(machines, 0o700))
	e := openExample(s, testenv.CLIs(t)[0], "autoscaler-hooks", "CLUSTER=prod", "MACHINES="+machines, "EVERY=200ms")
	for _, node := range []string{"w1", "w2", "w3", "w1"} {
		finish(e.script("scale-up.sh", node)).require(t, 0, "")
	}
	machine, err := os.ReadFile(filepath.Join(machines, "w1"))
	must(t, err)
	requireEqual(t, "w1", string(machine), "address=10.40.0.10/24 gateway=10.40.0.1 dns=10.40.0.2\n")
	finish(e.script("scale-down.sh", "w2")).require(t, 0, "")
	s.requireNames("w1", "w3")

	// w3 vanishes with no hook, and then the cloud cannot be asked for a while.
	must(t, os.Remove(filepath.Join(machines, "w3")))
	must(t, os.Rename(machines, machines+".away"))
	s.advance(time.Hour)
	s.claimNode("prod", "booting")
	loop := e.script("reconcile.sh")
	eventually(t, "two rounds have failed", func() bool { return strings.Count(loop.Stderr(), "inventory command failed") >= 2 })
	s.requireNames("booting", "w1", "w3")

	must(t, os.Rename(machines+".away", machines))
	eventually(t, "the loop reports w3", func() bool { return strings.Contains(loop.Stdout(), "w3") })
	must(t, loop.Signal(syscall.SIGTERM))
	finish(loop).require(t, 0, "")
	s.requireNames("booting", "w1")
}
