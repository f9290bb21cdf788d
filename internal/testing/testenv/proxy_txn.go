package testenv

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/hashicorp/consul/api"
)

// Transaction is the operations of one request to Consul's transaction API.
type Transaction api.TxnOps

// Transaction decodes the request, and returns nil for any other kind of request.
func (r Request) Transaction() (txn Transaction) {
	if r.Path != "/v1/txn" || json.Unmarshal(r.Body, &txn) != nil {
		return nil
	}
	return txn
}

// HeadSwap returns the check-and-set on a pool's head, which every change to a pool has, or nil.
func (t Transaction) HeadSwap() *api.KVTxnOp {
	for _, op := range t {
		if op.KV.Verb == api.KVCAS && strings.HasSuffix(op.KV.Key, "/head") {
			return op.KV
		}
	}
	return nil
}

// Turn returns the operation that takes a pool's lock and keeps it past the request, or nil.
func (t Transaction) Turn() *api.KVTxnOp {
	if len(t) == 0 || t[0].KV.Verb != api.KVLock || slices.ContainsFunc(t, func(op *api.TxnOp) bool { return op.KV.Verb == api.KVUnlock }) {
		return nil
	}
	return t[0].KV
}

// Rewrite forwards the transaction in place of the one that was sent.
func Rewrite(txn Transaction) Action {
	body, _ := json.Marshal(txn) // never fails
	return Action{Rewrite: body}
}
