package follow_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"
	"terraform-provider-ipam/internal/testing/testenv"
)

func example(t *testing.T, name string) string {
	return filepath.Join(testenv.Root(t), "examples", "watch", name)
}

func contentOf(path string) string {
	content, _ := os.ReadFile(path) // a file that is not there yet is empty
	return string(content)
}

func TestWatchPrintsTheClaimsInUseAfterEachChange(t *testing.T) {
	t.Parallel()
	site.EachStore(t, func(t *testing.T, s *site.Site) {
		s.Pool("lan", "10.0.0.0/24")
		watch := s.Start("watch", "--owners", "prod-*")
		var want []string
		next := func(names string) {
			t.Helper()
			want = append(want, names)
			require.Eventually(t, "watch prints "+names, func() bool { return strings.Count(watch.Stdout(), "\n") >= len(want) })
			var got []string
			for line := range strings.Lines(watch.Stdout()) {
				got = append(got, strings.Join(site.Names(require.JSON[[]site.Listed](t, line)), " "))
			}
			require.Equal(t, "the lines", got, want)
		}
		next("")
		s.ClaimNode("prod-eu", "leased", "--ttl", "1h")
		next("leased")
		s.ClaimNode("staging", "other")
		s.Pool("later", "10.1.0.0/24").ClaimNode("prod-us", "kept", "--pool", "later", "--retain", "7d")
		next("kept leased")
		site.Claim(t, s.Core, model.Request{Nodes: []string{"n1", "n2"}, Spec: model.Spec{Kind: model.KindNodeGroup, Owner: "prod-eu", Name: "workers"}})
		next("kept leased n1 n2")
		s.OK("release", "--owner", "prod-us", "--name", "kept")
		next("leased n1 n2")
		s.Advance(2 * time.Hour)
		s.ClaimNode("staging", "wakes")
		next("n1 n2")
		require.NoError(t, watch.Signal(syscall.SIGTERM))
		site.Finish(watch).Require(t, 0, "")
		s.Exits(1, "pool not found", "watch", "--pool", "lna")
	})
}

func TestWatchKeepsItsFileThroughARestore(t *testing.T) {
	t.Parallel()
	s := site.On(t, testenv.Consul(t, testenv.OnDisk()), "ipam").Pool("lan", "10.0.0.0/24")
	s.ClaimNode("prod", "early")
	snapshot := require.Must(s.Agent.SaveSnapshot())
	late := s.ClaimNode("prod", "late")
	hosts := filepath.Join(t.TempDir(), "hosts")
	arguments := []string{"watch", "--template", example(t, "hosts.tmpl"), "--output", hosts}
	watch := s.Start(arguments...)
	require.Eventually(t, "the file is written", func() bool { return strings.Contains(contentOf(hosts), "late") })
	whole := contentOf(hosts)

	require.NoError(t, s.Agent.RestoreSnapshot(snapshot))
	require.Eventually(t, "watch notices", func() bool {
		return strings.Contains(watch.Stderr(), "pool is recovering") || contentOf(hosts) != whole
	})
	s.OK("recover", "--start")
	s.Exits(1, "pool is recovering", append(arguments, "--once")...)
	require.Equal(t, "the file", contentOf(hosts), whole)

	s.ClaimNode("prod", "late", "--restore", late)
	s.OK("recover", "--finish", "--yes")
	s.ClaimNode("prod", "new")
	require.Eventually(t, "watch goes on", func() bool { return strings.Contains(contentOf(hosts), "new") })
	require.Text(t, contentOf(hosts), "early", "late")
}

func TestWatchOnce(t *testing.T) {
	t.Parallel()
	s, dir := site.OnFile(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 1), t.TempDir()
	hosts, log := filepath.Join(dir, "hosts"), filepath.Join(dir, "log")
	once := func(code int, onStderr string, flags ...string) {
		t.Helper()
		s.Exits(code, onStderr, slices.Concat([]string{"watch", "--once", "--template", example(t, "hosts.tmpl"), "--output", hosts}, flags)...)
	}
	once(1, "exit status 7", "--exec", "exit 7")
	once(1, "deadline exceeded", "--exec", "sleep 600", "--exec-timeout", "1s")
	once(0, "", "--exec", "echo reloaded >> "+log)
	once(0, "", "--exec", "echo reloaded >> "+log)
	require.Equal(t, "reloads", contentOf(log), "reloaded\n")
	once(1, "--allow-empty", "--owner", "porod")
	require.Text(t, contentOf(hosts), "10.0.0.1 n0")
	once(0, "with 0 claims", "--owner", "porod", "--allow-empty")
	s.Exits(1, "can't evaluate field Adresses", "watch", "--once", "--template", site.Saved(t, "bad", "{{.Adresses}}"), "--output", hosts)
	require.Equal(t, "the file", contentOf(hosts), "# Written by ipam watch.\n")
}

func TestIdleFollowersOnlyWait(t *testing.T) {
	t.Parallel()
	s := site.New(t).Pool("lan", "10.0.0.0/24").Fill("lan", "prod", 3)
	s.SetHook(shortWaits)
	page, watch := serve(s), s.Start("watch")
	page.shows("/claims", "3 claims")
	require.Eventually(t, "watch has started", func() bool { return watch.Stdout() != "" })
	var waits, others atomic.Int64
	s.SetHook(func(r testenv.Request) testenv.Action {
		if r.Path == "/v1/kv/"+s.Prefix+"/" && r.Query.Has("keys") {
			waits.Add(1)
		} else {
			others.Add(1)
		}
		return shortWaits(r)
	})
	page.shows("/metrics", "ipam_store_up 1")
	page.shows("/history", "claimed")
	require.Eventually(t, "many waits have ended", func() bool { return waits.Load() > 40 })
	require.Equal(t, "other requests", others.Load(), 0)
}
