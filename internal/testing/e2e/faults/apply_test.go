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

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"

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
		check(t, err)
	}
	if strings.Contains(string(state), `"tainted"`) {
		t.Error("a claim is tainted, so the next apply would renumber it")
	}
	return slices.Compact(slices.Sorted(slices.Values(claimID.FindAllString(string(state), -1))))
}

func TestApplyWhoseReplyIsDropped(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := newSite(t)
		w := nodes(t, cli, s.env(), 1, "")
		s.onFirstWrite(func(testenv.Transaction) testenv.Action { return testenv.DropReply() })
		w.Apply()
		ids := idsInState(t, w)
		if len(ids) != 1 {
			t.Fatalf("the state holds %v", ids)
		}
		requireClaims(t, s.direct, ids...)
	})
}

func TestInterruptedApplyLeaksNothing(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := newSite(t)
		w := nodes(t, cli, s.env(), 15, "")

		write := s.holdFirstWrite()
		apply := w.StartApply()
		await(t, apply, write.arrived)
		check(t, apply.SignalGroup(syscall.SIGINT))
		_ = apply.Wait()
		write.deliverAndRequireRefusal(t)
		requireClaims(t, s.direct, idsInState(t, w)...)

		committed := s.loseFirstReply()
		apply = w.StartApply()
		await(t, apply, committed)
		check(t, apply.SignalGroup(syscall.SIGINT))
		_ = apply.Wait()
		saved := idsInState(t, w)
		if len(saved) == 0 {
			t.Error("the committed claims are not in the state")
		}
		requireClaims(t, s.direct, saved...)

		w.Apply()
		all := idsInState(t, w)
		if len(all) != 15 || slices.ContainsFunc(saved, func(id string) bool { return !slices.Contains(all, id) }) {
			t.Errorf("the state went from %v to %v", saved, all)
		}
		requireClaims(t, s.direct, all...)
	})
}

func TestKilledApplyLeavesAClaimToImport(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := newSite(t)
		w := nodes(t, cli, s.env(), 1, `address = "10.0.0.9"`)
		committed := s.loseFirstReply()
		apply := w.StartApply()
		await(t, apply, committed)
		apply.Close()

		orphan, err := s.direct.Find(t.Context(), "lan/10.0.0.9")
		check(t, err)
		message := w.ApplyError()
		requireText(t, message, "10.0.0.9", `of owner "prod"`)
		requireText(t, runIPAM(t, s.env(), "orphans", "--owner", "prod", "--state", filepath.Join(w.Dir, "terraform.tfstate")), orphan.ID.String())

		block := regexp.MustCompile(`import \{ (to = ipam_node_ip\.)NAME .*? (id = "[^"]+") \}`).FindStringSubmatch(message)
		if block == nil {
			t.Fatalf("no import block in: %s", message)
		}
		w.Write("import.tf", fmt.Sprintf("import {\n%snode[0]\n%s\n}\n", block[1], block[2]))
		requireText(t, w.Apply(), "1 imported, 0 added, 0 changed, 0 destroyed")
		requireClaims(t, s.direct, idsInState(t, w)...)
	})
}

func TestFailoverFailsNoApply(t *testing.T) {
	t.Parallel()
	const each = 30
	cluster := testenv.ConsulCluster(t)
	leader, err := cluster.Leader()
	check(t, err)
	followers := slices.DeleteFunc(slices.Clone(cluster.Agents), func(a *testenv.Agent) bool { return a == leader })
	direct := open(t, connect.Consul{Address: followers[0].Address}, "")
	createPool(t, direct, "lan", "10.0.0.0/24")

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
		await(t, apply, arrived)
	}
	close(release)
	leader.Kill()

	var ids []string
	for i, apply := range applies {
		check(t, apply.Wait())
		ids = append(ids, idsInState(t, workspaces[i])...)
	}
	if len(ids) != each*len(clis) {
		t.Errorf("the states hold %d claims", len(ids))
	}
	requireClaims(t, direct, ids...)
}

func TestWriterKilledWhileItHoldsTheFile(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		file := filepath.Join(t.TempDir(), "ipam.db")
		service, err := connect.Open(connect.Settings{File: file}, hclog.NewNullLogger())
		check(t, err)
		createPool(t, service, "lan", "10.0.0.0/22")
		before := claim(t, service, node("other"))
		env := []string{connect.FileVariable + "=" + file}
		w := nodes(t, cli, env, 200, "")

		apply := w.StartApply("-parallelism=1")
		stopWhileWriting(t, apply, file)
		apply.Close()

		after := claim(t, service, node("other"))
		w.Apply("-target=ipam_node_ip.node[0]")
		orphans := claimID.FindAllString(runIPAM(t, env, "orphans", "--json", "--owner", "prod", "--state", filepath.Join(w.Dir, "terraform.tfstate")), -1)
		if len(orphans) > 0 {
			runIPAM(t, env, append([]string{"release"}, orphans...)...)
		}
		requireClaims(t, service, append(idsInState(t, w), before.ID.String(), after.ID.String())...)
	})
}

// stopWhileWriting leaves the apply frozen at a moment when it has changed the file and has it open for writing.
func stopWhileWriting(t *testing.T, apply *testenv.Process, path string) {
	t.Helper()
	file, err := os.Open(path)
	check(t, err)
	defer file.Close()
	before, err := file.Stat()
	check(t, err)
	isWriting := func() bool {
		if syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil {
			now, err := file.Stat()
			return err == nil && now.ModTime().After(before.ModTime())
		}
		check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_UN))
		return false
	}
	for {
		select {
		case <-apply.Done():
			t.Fatalf("the apply was never seen writing: %v", apply.Wait())
		case <-time.After(200 * time.Microsecond):
		}
		if isWriting() {
			if check(t, apply.SignalGroup(syscall.SIGSTOP)); isWriting() {
				return
			}
			check(t, apply.SignalGroup(syscall.SIGCONT))
		}
	}
}

func TestPlanningSendsOnlyReads(t *testing.T) {
	t.Parallel()
	testenv.EachCLI(t, func(t *testing.T, cli testenv.CLI) {
		s := newSite(t)
		w := nodes(t, cli, s.env(), 2, `ttl = "1h"`)
		w.Apply()
		// One claim is lost and the other expired; the pool and the third claim are new.
		runIPAM(t, s.env(), "release", idsInState(t, w)[0])
		w.Write("more.tf", `
			resource "ipam_pool" "new" {
			  name   = "new"
			  ranges = ["10.9.0.0/24"]
			}
			resource "ipam_vip" "new" { owner = "prod" }
			data "ipam_pools" "all" {}
			data "ipam_claims" "all" {}`)
		s.proxy.ResetRequests()
		s.proxy.SetHook(func(r testenv.Request) testenv.Action {
			txn := r.Transaction()
			writes := func(op *api.TxnOp) bool { return op.KV.Verb != api.KVGet && op.KV.Verb != api.KVGetTree }
			if (txn == nil && r.Method != http.MethodGet) || slices.ContainsFunc(txn, writes) {
				t.Errorf("a plan sent %s %s %s", r.Method, r.Path, r.Body)
			}
			return testenv.ShiftDate(2 * time.Hour)
		})
		requireText(t, w.Run("plan"), "2 to add, 2 to change, 0 to destroy", string(model.StatusLost), string(model.StatusExpired))
		if s.proxy.Requests() == 0 {
			t.Error("the plan did not go through the proxy")
		}
	})
}
