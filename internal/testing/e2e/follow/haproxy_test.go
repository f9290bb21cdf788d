package follow_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"terraform-provider-ipam/internal/testing/balancer"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestHAProxyFollowsTheHooks(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("workers", "127.41.0.1-127.41.0.9")
	bin := t.TempDir()
	require.NoError(t, os.Symlink(testenv.Binary(t), filepath.Join(bin, "ipam")))
	hook := func(name, node string) {
		t.Helper()
		cmd := exec.Command(filepath.Join(testenv.Root(t), "examples", "autoscaler-hooks", name), node)
		cmd.Env = slices.Concat(s.Command().Env, []string{"CLUSTER=prod", "MACHINES=" + bin, "PATH=" + bin + ":" + os.Getenv("PATH")})
		site.Run(t, cmd).Require(t, 0, "")
	}
	watched := s.Via(shortWaits)
	b := balancer.New(t, balancer.Options{
		Env: watched.Env(), Filter: []string{"--owner", "prod", "--kind", "node"}, Machines: []string{"127.41.0.1", "127.41.0.2", "127.41.0.3"},
	})

	hook("scale-up.sh", "w1")
	b.RequireReaches(t, "127.41.0.1")
	hook("scale-up.sh", "w2")
	s.ClaimNode("staging", "stranger")
	b.RequireReaches(t, "127.41.0.1", "127.41.0.2")

	watched.SetHook(storeAway)
	require.Eventually(t, "watch notices", func() bool { return strings.Contains(b.Watch.Stderr(), "What was last read stands") })
	hook("scale-down.sh", "w1")
	b.RequireReaches(t, "127.41.0.1", "127.41.0.2")
	watched.SetHook(nil)
	b.RequireReaches(t, "127.41.0.2")
}
