package command_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMoveToConsulLeavesPlansEmpty(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s, file := site.New(t), filepath.Join(t.TempDir(), "ipam.db")
		var states []*testenv.Workspace
		for _, configuration := range []string{`
resource "ipam_pool" "lan" {
  name        = "lan"
  roles       = ["node", "vip", "vip_set", "prefix"]
  reuse_delay = "1h"
  labels      = { site = "eu" }
  subnets     = [{ cidr = "10.0.0.0/22", gateway = "10.0.0.1", dns_servers = ["10.0.0.2"] }, { cidr = "fd00::/64" }]
}`, `
provider "ipam" { owner = "prod" }
resource "ipam_node_ip" "n" {
  count    = 3
  families = ["ipv6", "ipv4"]
  ttl      = "7d"
}
resource "ipam_vip" "v" { port = 443 }
resource "ipam_vip_set" "s" { labels = { use = "ingress" } }
resource "ipam_prefix" "p" { prefix_length = 26 }
resource "ipam_pool" "child" {
  name   = "child"
  parent = ipam_prefix.p.id
  ranges = [ipam_prefix.p.cidr]
}
resource "ipam_node_ip" "inner" { pool = ipam_pool.child.name }`} {
			w := testenv.NewWorkspace(t, cli, "IPAM_FILE="+file)
			w.Configure(configuration)
			w.Init()
			w.Apply()
			states = append(states, w)
		}
		onFile := []string{"--file", file, "--key-prefix", "ipam"}
		load := s.Command("import", "-")
		load.Stdin = strings.NewReader(s.OK(append(onFile, "export")...))
		site.Run(t, load).Require(t, 0, "Imported 2 pools and 7 claims")

		require.Equal(t, "claims", s.List(), s.List(onFile...))
		s.OK("check")
		for _, w := range states {
			w.Env = s.Env()
			w.RequireEmptyPlan()
		}
		s.OK("recover", "--finish", "--yes")
		states[1].Destroy()
		s.RequireNames()
	})
}

// Each writer takes its next claim before it releases its last, so at any one moment it holds
// one claim, or two with consecutive numbers.
func TestExportUnderLoadIsConsistent(t *testing.T) {
	t.Parallel()
	const writers = 6
	s := site.New(t).Pool("lan", "10.0.0.1-10.0.1.70").Fill("lan", "ballast", 300)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var (
		load            errgroup.Group
		started, writes atomic.Int64
		service         = s.Core
	)
	for writer := range writers {
		load.Go(func() error {
			var last model.Held
			for n := 0; ctx.Err() == nil; n++ {
				next, err := service.Claim(t.Context(), model.Request{Spec: model.Spec{Kind: model.KindNode, Owner: fmt.Sprint("w", writer), Name: strconv.Itoa(n)}})
				if n == 0 {
					started.Add(1)
				} else if err == nil {
					err = service.Release(t.Context(), last)
				}
				if last = next.Held(); err != nil {
					return err
				}
				writes.Add(1)
			}
			return nil
		})
	}
	require.Eventually(t, "all writers run", func() bool { return started.Load() == writers })
	var exports []string
	require.Eventually(t, "four exports have overlapped with writes", func() bool {
		before := writes.Load()
		exports = append(exports, s.OK("export"))
		s.OK("check")
		return len(exports) >= 4 && writes.Load() > before
	})
	stop()
	require.NoError(t, load.Wait())

	for _, export := range exports[len(exports)-4:] {
		copied := site.New(t)
		copied.OK("import", site.Saved(t, "export.jsonl", export))
		copied.OK("check")
		held := map[string][]int{}
		for _, c := range copied.List() {
			n, _ := strconv.Atoi(c.Name)
			held[c.Owner] = append(held[c.Owner], n)
		}
		require.Equal(t, "the ballast and the owners", []int{len(held["ballast"]), len(held)}, []int{300, writers + 1})
		delete(held, "ballast")
		for owner, numbers := range held {
			if slices.Max(numbers)-slices.Min(numbers) > 1 {
				t.Fatalf("%s never held %v at one moment", owner, numbers)
			}
		}
	}
}

func TestInterruptedImportCanBeRunAgain(t *testing.T) {
	t.Parallel()
	source := site.New(t).Pool("a", "10.0.0.0/24").Pool("b", "10.0.1.0/24").Fill("a", "prod", 150).Fill("b", "prod", 150)
	path, want := site.Saved(t, "export.jsonl", source.OK("export")), source.List()
	for _, commits := range []int32{3, 5, 8, 12} {
		t.Run(fmt.Sprint("killed at commit ", commits), func(t *testing.T) {
			t.Parallel()
			s := site.New(t)
			var seen atomic.Int32
			first := s.StallAt(func(r testenv.Request) bool { return isCommit(r) && seen.Add(1) == commits }, "import", path)
			require.NoError(t, first.Signal(syscall.SIGKILL))
			site.Finish(first.Process)
			s.Exits(1, "is being imported", "claim", "node", "--owner", "early", "--name", "a", "--pool", "a")
			s.Exits(1, "is being imported", "claim", "node", "--owner", "early", "--name", "a")

			s.OK("import", path)
			first.Resume() // the killed import's last request arrives late
			require.Equal(t, "claims", s.List(), want)
			s.OK("check")

			s.OK("release", want[0].ID)
			s.Exits(0, "Nothing was imported", "import", path)
			require.Equal(t, "claims after one more import", s.List(), want[1:])
		})
	}
}

func TestImportOverwritesNothing(t *testing.T) {
	t.Parallel()
	export := site.New(t).Pool("a", "10.0.0.0/24").Pool("b", "10.0.1.0/24").Fill("b", "prod", 3).OK("export")
	path := site.Saved(t, "export.jsonl", export)
	for want, s := range map[string]*site.Site{
		"holds other data": site.New(t).Pool("b", "10.9.0.0/24").Fill("b", "other", 1),
		"overlap":          site.New(t).Pool("c", "10.0.1.128/25"),
	} {
		before := s.Keys()
		s.Exits(1, want, "import", path)
		require.Equal(t, "keys", s.Keys(), before)
	}
	empty := site.New(t)
	empty.Exits(1, "cut short", "import", site.Saved(t, "cut.jsonl", export[:strings.LastIndex(export, `{"end"`)]))
	require.Equal(t, "keys", empty.Keys(), map[string]string{})
}
