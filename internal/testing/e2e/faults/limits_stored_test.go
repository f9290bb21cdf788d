package faults_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"testing"

	"terraform-provider-ipam/internal/testing/require"
	"terraform-provider-ipam/internal/testing/site"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/testing/testenv"
)

// These tests write the keys themselves, since filling a store through the service takes minutes.

func TestFullStoreRefusesAnotherPool(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	set := func(key, value string) *api.TxnOp {
		return &api.TxnOp{KV: &api.KVTxnOp{Verb: api.KVSet, Key: s.Prefix + key, Value: []byte(value)}}
	}
	ops := api.TxnOps{set("/catalog", fmt.Sprintf(`{"format":1,"revision":2,"pools":%d}`, model.MaxPools))}
	for i := range model.MaxPools - 1 {
		ops = append(ops, set(fmt.Sprint("/pools/p", i), fmt.Sprintf(`{"format":1,"name":"p%d","uid":"u","address_space":"default","ranges":["fd00::%x"]}`, i, i)))
	}
	for chunk := range slices.Chunk(ops, 64) {
		if ok, _, _, err := s.Agent.Client().Txn().Txn(chunk, nil); !ok {
			t.Fatalf("the pools were not written: %v", err)
		}
	}
	w := testenv.NewWorkspace(t, testenv.CLIs(t)[0], s.Env()...)
	w.Configure(`
		resource "ipam_pool" "more" {
		  name   = "more"
		  ranges = ["10.9.0.0/24"]
		}`)
	w.Init()
	require.Text(t, refusedUnderCap(t, w.Command("apply", "-auto-approve")), "5000 pools, which is the limit")
}

func TestFullPoolRefusesAnotherClaim(t *testing.T) {
	t.Parallel()
	s := withLAN(t)
	kv := s.Agent.Client().KV()
	pair, _, err := kv.Get(s.Prefix+"/ledgers/lan/head", nil)
	require.NoError(t, err)
	var stored struct {
		Format    int             `json:"format"`
		Checksum  uint32          `json:"checksum"`
		Head      json.RawMessage `json:"head"`
		Occupancy []byte          `json:"occupancy"`
	}
	require.NoError(t, json.Unmarshal(pair.Value, &stored))
	stored.Head = bytes.Replace(stored.Head, []byte(`"claims":0`), fmt.Appendf(nil, `"claims":%d`, model.MaxClaims-1), 1)
	stored.Checksum = crc32.ChecksumIEEE(slices.Concat([]byte(stored.Head), stored.Occupancy))
	pair.Value, err = json.Marshal(stored)
	require.NoError(t, err)
	_, err = kv.Put(pair, nil)
	require.NoError(t, err)

	site.Claim(t, s.Open(), site.Node("last"))
	require.Text(t, refusedUnderCap(t, s.Command("claim", "node", "--owner", "a", "--name", "a")), "250000 claims, which is the limit")
}
