package faults_test

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

func nodes(t *testing.T, cli testenv.CLI, env []string, count int, arguments string) *testenv.Workspace {
	t.Helper()
	w := testenv.NewWorkspace(t, cli, env...)
	w.Configure(fmt.Sprintf(`
		resource "ipam_node_ip" "node" {
		  count = %d
		  owner = "prod"
		  %s
		}`, count, arguments))
	w.Init()
	return w
}

var claimID = regexp.MustCompile(`lan:[a-z2-7]{16}`)

// idsInState reads the file itself, which an interrupted apply may not have written.
func idsInState(t *testing.T, w *testenv.Workspace) []string {
	t.Helper()
	state, err := os.ReadFile(filepath.Join(w.Dir, "terraform.tfstate"))
	if !errors.Is(err, os.ErrNotExist) {
		require.NoError(t, err)
	}
	if strings.Contains(string(state), `"tainted"`) {
		t.Error("a claim is tainted, so the next apply would renumber it")
	}
	return slices.Compact(slices.Sorted(slices.Values(claimID.FindAllString(string(state), -1))))
}

func TestApplyWhoseReplyIsDropped(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := withLAN(t)
		w := nodes(t, cli, s.Env(), 1, "")
		s.OnFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
		w.Apply()
		ids := idsInState(t, w)
		if len(ids) != 1 {
			t.Fatalf("the state holds %v", ids)
		}
		site.RequireClaims(t, s.Core, ids...)
	})
}

func TestInterruptedApplyLeaksNothing(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := withLAN(t)
		w := nodes(t, cli, s.Env(), 15, "")

		write := s.HoldFirstWrite()
		apply := w.StartApply()
		site.Await(t, apply, write.Arrived)
		require.NoError(t, apply.SignalGroup(syscall.SIGINT))
		_ = apply.Wait()
		write.DeliverAndRequireRefusal(t)
		site.RequireClaims(t, s.Core, idsInState(t, w)...)

		committed := s.LoseFirstReply()
		apply = w.StartApply()
		site.Await(t, apply, committed)
		require.NoError(t, apply.SignalGroup(syscall.SIGINT))
		_ = apply.Wait()
		saved := idsInState(t, w)
		if len(saved) == 0 {
			t.Error("the committed claims are not in the state")
		}
		site.RequireClaims(t, s.Core, saved...)

		w.Apply()
		all := idsInState(t, w)
		if len(all) != 15 || slices.ContainsFunc(saved, func(id string) bool { return !slices.Contains(all, id) }) {
			t.Errorf("the state went from %v to %v", saved, all)
		}
		site.RequireClaims(t, s.Core, all...)
	})
}

func TestKilledApplyLeavesAClaimToImport(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := withLAN(t)
		w := nodes(t, cli, s.Env(), 1, `address = "10.0.0.9"`)
		committed := s.LoseFirstReply()
		apply := w.StartApply()
		site.Await(t, apply, committed)
		apply.Close()

		orphan, err := s.Core.Find(t.Context(), "lan/10.0.0.9")
		require.NoError(t, err)
		message := w.ApplyError()
		require.Text(t, message, "10.0.0.9", `of owner "prod"`)
		require.Text(t, s.OK("orphans", "--owner", "prod", "--state", filepath.Join(w.Dir, "terraform.tfstate")), orphan.ID.String())

		block := regexp.MustCompile(`import \{ (to = ipam_node_ip\.)NAME .*? (id = "[^"]+") \}`).FindStringSubmatch(message)
		if block == nil {
			t.Fatalf("no import block in: %s", message)
		}
		w.Write("import.tf", fmt.Sprintf("import {\n%snode[0]\n%s\n}\n", block[1], block[2]))
		require.Text(t, w.Apply(), "1 imported, 0 added, 0 changed, 0 destroyed")
		site.RequireClaims(t, s.Core, idsInState(t, w)...)
	})
}

func TestFailoverFailsNoApply(t *testing.T) {
	t.Parallel()
	const each = 30
	cluster := testenv.ConsulCluster(t)
	leader, err := cluster.Leader()
	require.NoError(t, err)
	followers := slices.DeleteFunc(slices.Clone(cluster.Agents), func(a *testenv.Agent) bool { return a == leader })
	direct := site.Open(t, connect.Settings{Consul: &connect.Consul{Address: followers[0].Address}})
	site.CreatePool(t, direct, "lan", "10.0.0.0/24")

	// Each apply's second write waits for the other's, and the leader dies with both on their way.
	clis := testenv.CLIs(t)
	arrived, release := make(chan struct{}, len(clis)), make(chan struct{})
	var (
		workspaces []*testenv.Workspace
		applies    []*testenv.Process
	)
	for i, cli := range clis {
		var writes atomic.Int32
		proxy := testenv.NewProxy(t, followers[i].Address)
		proxy.SetHook(func(r testenv.Request) testenv.Action {
			if r.Transaction().HeadSwap() == nil || writes.Add(1) != 2 {
				return testenv.Pass()
			}
			arrived <- struct{}{}
			return testenv.HoldRequest(release)
		})
		workspaces = append(workspaces, nodes(t, cli, []string{"CONSUL_HTTP_ADDR=" + proxy.Address}, each, ""))
	}
	for _, w := range workspaces {
		applies = append(applies, w.StartApply())
	}
	for _, apply := range applies {
		site.Await(t, apply, arrived)
	}
	close(release)
	leader.Kill()

	var ids []string
	for i, apply := range applies {
		require.NoError(t, apply.Wait())
		ids = append(ids, idsInState(t, workspaces[i])...)
	}
	if len(ids) != each*len(clis) {
		t.Errorf("the states hold %d claims", len(ids))
	}
	site.RequireClaims(t, direct, ids...)
}

func TestWriterKilledWhileItHoldsTheFile(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := site.OnFile(t).Pool("lan", "10.0.0.0/22")
		service := s.Core
		before := site.Claim(t, service, site.Node("other"))
		w := nodes(t, cli, s.Env(), 200, "")

		apply := w.StartApply("-parallelism=1")
		stopWhileWriting(t, apply, s.File)
		apply.Close()

		after := site.Claim(t, service, site.Node("other"))
		w.Apply("-target=ipam_node_ip.node[0]")
		orphans := claimID.FindAllString(s.OK("orphans", "--json", "--owner", "prod", "--state", filepath.Join(w.Dir, "terraform.tfstate")), -1)
		if len(orphans) > 0 {
			s.OK(append([]string{"release"}, orphans...)...)
		}
		site.RequireClaims(t, service, append(idsInState(t, w), before.ID.String(), after.ID.String())...)
	})
}

// stopWhileWriting leaves the apply frozen at a moment when it has changed the file and has it open for writing.
func stopWhileWriting(t *testing.T, apply *testenv.Process, path string) {
	t.Helper()
	file, err := os.Open(path)
	require.NoError(t, err)
	defer file.Close()
	before, err := file.Stat()
	require.NoError(t, err)
	isWriting := func() bool {
		if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil {
			now, err := file.Stat()
			return err == nil && now.ModTime().After(before.ModTime())
		}
		require.NoError(t, syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
		return false
	}
	for {
		select {
		case <-apply.Done():
			t.Fatalf("the apply was never seen writing: %v", apply.Wait())
		case <-time.After(200 * time.Microsecond):
		}
		if isWriting() {
			if require.NoError(t, apply.SignalGroup(syscall.SIGSTOP)); isWriting() {
				return
			}
			require.NoError(t, apply.SignalGroup(syscall.SIGCONT))
		}
	}
}

func TestPlanningSendsOnlyReads(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := withLAN(t)
		w := nodes(t, cli, s.Env(), 2, `ttl = "1h"`)
		w.Apply()
		// One claim is lost and the other expired; the pool and the third claim are new.
		s.OK("release", idsInState(t, w)[0])
		w.Write("more.tf", `
			resource "ipam_pool" "new" {
			  name   = "new"
			  ranges = ["10.9.0.0/24"]
			}
			resource "ipam_vip" "new" { owner = "prod" }
			data "ipam_pools" "all" {}
			data "ipam_claims" "all" {}`)
		s.Proxy.ResetRequests()
		s.SetHook(func(r testenv.Request) testenv.Action {
			txn := r.Transaction()
			writes := func(op *api.TxnOp) bool { return op.KV.Verb != api.KVGet && op.KV.Verb != api.KVGetTree }
			if (txn == nil && r.Method != http.MethodGet) || slices.ContainsFunc(txn, writes) {
				t.Errorf("a plan sent %s %s %s", r.Method, r.Path, r.Body)
			}
			return testenv.ShiftDate(2 * time.Hour)
		})
		require.Text(t, w.Run("plan"), "2 to add, 2 to change, 0 to destroy", string(model.StatusLost), string(model.StatusExpired))
		if s.Proxy.Requests() == 0 {
			t.Error("the plan did not go through the proxy")
		}
	})
}
