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

	"golang.org/x/sync/errgroup"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// fill makes Terraform's claims n0, n1 and so on.
func (s *site) fill(pool, owner string, count int) *site {
	s.t.Helper()
	service := s.core()
	var group errgroup.Group
	for i := range count {
		group.Go(func() error {
			_, err := service.Claim(s.t.Context(), model.Request{Pool: pool, Spec: model.Spec{Kind: model.KindNode, Owner: owner, Name: fmt.Sprint("n", i)}})
			return err
		})
	}
	must(s.t, group.Wait())
	return s
}

func TestMoveToConsulLeavesPlansEmpty(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s, file := newSite(t), filepath.Join(t.TempDir(), "ipam.db")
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
		load := s.command("import", "-")
		load.Stdin = strings.NewReader(s.ok(append(onFile, "export")...))
		finish(testenv.Start(t, load)).require(t, 0, "Imported 2 pools and 7 claims")

		requireEqual(t, "claims", s.list(), s.list(onFile...))
		s.ok("check")
		for _, w := range states {
			w.Env = s.env()
			w.RequireEmptyPlan()
		}
		states[1].Destroy()
		s.requireNames()
	})
}

// Each writer takes its next claim before it releases its last, so at any one moment it holds
// one claim, or two with consecutive numbers.
func TestExportUnderLoadIsConsistent(t *testing.T) {
	t.Parallel()
	const writers = 6
	s := newSite(t).pool("lan", "10.0.0.1-10.0.1.70").fill("lan", "ballast", 300)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var (
		load            errgroup.Group
		started, writes atomic.Int64
		service         = s.core()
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
	eventually(t, "all writers run", func() bool { return started.Load() == writers })
	var exports []string
	eventually(t, "four exports have overlapped with writes", func() bool {
		before := writes.Load()
		exports = append(exports, s.ok("export"))
		s.ok("check")
		return len(exports) >= 4 && writes.Load() > before
	})
	stop()
	must(t, load.Wait())

	for _, export := range exports[len(exports)-4:] {
		copied := newSite(t)
		copied.ok("import", saved(t, "export.jsonl", export))
		copied.ok("check")
		held := map[string][]int{}
		for _, c := range copied.list() {
			n, _ := strconv.Atoi(c.Name)
			held[c.Owner] = append(held[c.Owner], n)
		}
		requireEqual(t, "the ballast and the owners", []int{len(held["ballast"]), len(held)}, []int{300, writers + 1})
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
	source := newSite(t).pool("a", "10.0.0.0/24").pool("b", "10.0.1.0/24").fill("a", "prod", 150).fill("b", "prod", 150)
	path, want := saved(t, "export.jsonl", source.ok("export")), source.list()
	for _, commits := range []int32{3, 5, 8, 12} {
		t.Run(fmt.Sprint("killed at commit ", commits), func(t *testing.T) {
			t.Parallel()
			s := newSite(t)
			var seen atomic.Int32
			first := stallAt(s, func(r testenv.Request) bool { return isCommit(r) && seen.Add(1) == commits }, "import", path)
			must(t, first.Signal(syscall.SIGKILL))
			finish(first.Process)
			s.fails(1, "is being imported", "claim", "node", "--owner", "early", "--name", "a", "--pool", "a")
			s.fails(1, "is being imported", "claim", "node", "--owner", "early", "--name", "a")

			s.ok("import", path)
			first.resume() // the killed import's last request arrives late
			requireEqual(t, "claims", s.list(), want)
			s.ok("check")

			s.ok("release", want[0].ID)
			s.ok("import", path)
			requireEqual(t, "claims after one more import", s.list(), want[1:])
		})
	}
}

func TestImportOverwritesNothing(t *testing.T) {
	t.Parallel()
	export := newSite(t).pool("a", "10.0.0.0/24").pool("b", "10.0.1.0/24").fill("b", "prod", 3).ok("export")
	path := saved(t, "export.jsonl", export)
	for want, s := range map[string]*site{
		"holds other data": newSite(t).pool("b", "10.9.0.0/24").fill("b", "other", 1),
		"overlap":          newSite(t).pool("c", "10.0.1.128/25"),
	} {
		before := s.keys()
		s.fails(1, want, "import", path)
		requireEqual(t, "keys", s.keys(), before)
	}
	empty := newSite(t)
	empty.fails(1, "cut short", "import", saved(t, "cut.jsonl", export[:strings.LastIndex(export, `{"end"`)]))
	requireEqual(t, "keys", empty.keys(), map[string]string{})
}
