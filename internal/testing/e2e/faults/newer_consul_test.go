package faults_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/connect"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// The proxy plays what Consul does from 1.15 on, whichever release the tests run on.

const newerDenial = `Permission denied: token with AccessorID '6a1253d2-1785-24fd-91c2-f8e78c745511' lacks permission 'key:write' on "some/key"`

func refusedAt(index int, what string) testenv.Action {
	body, _ := json.Marshal(api.TxnResponse{Errors: api.TxnErrors{{OpIndex: index, What: what}}})
	return testenv.Answer(http.StatusConflict, string(body))
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	t.Parallel()
	for status, text := range map[int]string{
		http.StatusTooManyRequests:    "rate limit exceeded, try again later or against a different server",
		http.StatusServiceUnavailable: "rate limit exceeded for operation that can only be performed by the leader, try again later",
	} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			s := withLAN(t)
			// Two of every five requests are refused, of every kind: reads, sessions and writes.
			s.SetHook(func(testenv.Request) testenv.Action {
				if s.Proxy.Requests()%5 < 2 {
					return testenv.Answer(status, text)
				}
				return testenv.Pass()
			})
			service := s.Open()
			kept, freed := site.Claim(t, service, site.Node("a")), site.Claim(t, service, site.Node("a"))
			require.NoError(t, service.Release(t.Context(), freed.Held()))
			if finding, err := service.Refresh(t.Context(), kept.Held()); finding.Status != model.StatusHeld {
				t.Errorf("the refresh found %q, %v", finding.Status, err)
			}
			site.RequireClaims(t, service, kept.ID.String())
		})
	}
}

func TestLongerErrorTextsAreUnderstood(t *testing.T) {
	t.Parallel()
	for name, refusal := range map[string]testenv.Action{
		"denied request":   testenv.Answer(http.StatusForbidden, newerDenial),
		"denied operation": refusedAt(0, newerDenial),
		"denied by a peer": testenv.Answer(http.StatusInternalServerError, "rpc error making call: "+newerDenial),
	} {
		t.Run(name, func(t *testing.T) {
			s := withLAN(t)
			s.OnFirstWrite(func(testenv.Transaction) testenv.Action { return refusal })
			_, err := s.Open().Claim(t.Context(), site.Node("a"))
			require.Error(t, err, `key_prefix "`+s.Prefix+`/ledgers/lan/" { policy = "write" }`)
			site.RequireClaims(t, s.Core)
		})
	}
	t.Run("unknown token", func(t *testing.T) {
		s := withLAN(t)
		s.OnFirstWrite(func(testenv.Transaction) testenv.Action {
			return testenv.Answer(http.StatusForbidden, "token does not exist: ACL not found")
		})
		_, err := s.Open().Claim(t.Context(), site.Node("a"))
		require.Error(t, err, "does not know the token")
	})
	t.Run("stale index", func(t *testing.T) {
		s := withLAN(t)
		s.OnFirstWrite(func(txn testenv.Transaction) testenv.Action {
			return refusedAt(len(txn)-1, `failed to set key "`+txn.HeadSwap().Key+`", index is stale`)
		})
		site.RequireClaims(t, s.Core, site.Claim(t, s.Open(), site.Node("a")).ID.String())
	})
}

func TestEveryOperationNamesItsNamespaceAndPartition(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	var operations, sessions atomic.Int32
	s.SetHook(func(r testenv.Request) testenv.Action {
		if r.Query.Get("ns") != "net" || r.Query.Get("partition") != "eu" {
			t.Errorf("%s has the query %v", r.Path, r.Query)
		}
		if r.Path == "/v1/session/create" {
			sessions.Add(1)
		}
		txn := r.Transaction()
		for _, op := range txn {
			if operations.Add(1); op.KV.Namespace != "net" || op.KV.Partition != "eu" {
				t.Errorf("%s %s is in namespace %q and partition %q", op.KV.Verb, op.KV.Key, op.KV.Namespace, op.KV.Partition)
			}
			op.KV.Namespace, op.KV.Partition = "", ""
		}
		// Only Consul Enterprise accepts them.
		r.Query.Del("ns")
		r.Query.Del("partition")
		action := testenv.Action{RewriteQuery: r.Query}
		if txn != nil {
			action.Rewrite = testenv.Rewrite(txn).Rewrite
		}
		return action
	})
	service := site.Open(t, connect.Settings{Consul: &connect.Consul{Address: s.Proxy.Address, Namespace: "net", Partition: "eu"}, KeyPrefix: s.Prefix})
	site.RequireClaims(t, service, site.Claim(t, service, site.Node("a")).ID.String())
	if operations.Load() == 0 || sessions.Load() == 0 {
		t.Errorf("the proxy saw %d operations and %d sessions", operations.Load(), sessions.Load())
	}
}

func TestResultsFilteredByACLsAreAnError(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	grant := site.Claim(t, s.Core, site.Node("a"))
	s.SetHook(func(r testenv.Request) testenv.Action {
		if r.Transaction() != nil {
			return testenv.Action{EditReply: func(body []byte) []byte {
				return bytes.Replace(body, []byte("{"), []byte(`{"ResultsFilteredByACLs":true,`), 1)
			}}
		}
		return testenv.Action{ReplyHeader: http.Header{"X-Consul-Results-Filtered-By-Acls": {"true"}}}
	})
	for name, read := range readsOf(grant) {
		_, err := read(t.Context(), s.Open())
		if !errors.Is(err, model.ErrDenied) {
			t.Errorf("%s: got %v, want a denial", name, err)
		}
		require.Error(t, err, `key_prefix "`+s.Prefix+`/" { policy = "read" }`)
	}
}
