package consul

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/store"
)

// refusal is a transaction that Consul ran and rolled back.
type refusal struct{ failures api.TxnErrors }

func (r *refusal) Error() string { return fmt.Sprintf("%v: %s", store.ErrConflict, r.failures[0].What) }
func (r *refusal) Unwrap() error { return store.ErrConflict }

// txnReply is the answer to a transaction that was applied.
type txnReply struct {
	Results api.TxnResults
	// Newer Consul sets this for a read-only transaction. The API client drops it.
	ResultsFilteredByACLs bool
}

// transact sends one transaction. A lock, if there is one, is its first operation.
func (s *Store) transact(ctx context.Context, ops []api.KVTxnOp) (*txnReply, error) {
	wrapped := make(api.TxnOps, len(ops))
	for i := range ops {
		ops[i].Namespace, ops[i].Partition = s.namespace, s.partition
		wrapped[i] = &api.TxnOp{KV: &ops[i]}
	}
	var (
		applied  bool
		response *api.TxnResponse
		reply    txnReply
	)
	ctx = context.WithValue(ctx, streamKey{}, func(body io.Reader) error {
		// To its end, or the connection would not be used again.
		content, err := io.ReadAll(body)
		if err != nil {
			return err
		}
		return json.Unmarshal(content, &reply)
	})
	err := s.request(ctx, requestTimeout, denialOf(ops[0]), func(ctx context.Context) (err error) {
		applied, response, _, err = s.client.Txn().Txn(wrapped, queryOptions(ctx))
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case applied:
		return &reply, nil
	case len(response.Errors) == 0:
		return nil, errNotConsul
	}
	for _, failure := range response.Errors {
		if failure.OpIndex < 0 || failure.OpIndex >= len(ops) {
			return nil, errNotConsul
		}
		if isDenial(failure.What) {
			return nil, new(denialOf(ops[failure.OpIndex]))
		}
		if strings.Contains(failure.What, "invalid session") {
			s.forgetSession(ops[failure.OpIndex].Session)
		}
	}
	return nil, &refusal{failures: response.Errors}
}

func denialOf(op api.KVTxnOp) store.DeniedError {
	if op.Verb == api.KVGet || op.Verb == api.KVGetTree || op.Verb == api.KVCheckIndex {
		return store.DeniedError{Right: store.ReadKey, Key: op.Key}
	}
	return store.DeniedError{Right: store.WriteKey, Key: op.Key}
}

var verbs = [...]api.KVOp{
	store.Check:      api.KVCheckIndex,
	store.Swap:       api.KVCAS,
	store.Put:        api.KVSet,
	store.Delete:     api.KVDelete,
	store.DeleteTree: api.KVDeleteTree,
}

// Commit locks, writes and unlocks in one request.
func (s *Store) Commit(ctx context.Context, lock string, ops []store.Op) (map[string]store.Version, error) {
	txn := make([]api.KVTxnOp, 0, 2+len(ops))
	if lock != "" {
		session, err := s.sessionID(ctx)
		if err != nil {
			return nil, err
		}
		// The transaction is atomic, so unlocking early opens no gap, and lets ops delete the lock's key.
		txn = append(txn, api.KVTxnOp{Verb: api.KVLock, Key: lock, Session: session}, api.KVTxnOp{Verb: api.KVUnlock, Key: lock, Session: session})
	}
	versions := map[string]store.Version{}
	for _, op := range ops {
		verb := verbs[op.Verb]
		if op.Verb == store.Check && op.Version == 0 {
			verb = api.KVCheckNotExists
		}
		if op.Verb == store.Swap {
			versions[op.Key] = 0
		}
		txn = append(txn, api.KVTxnOp{Verb: verb, Key: op.Key, Value: op.Value, Index: uint64(op.Version)})
	}
	reply, err := s.transact(ctx, txn)
	if err != nil {
		return nil, err
	}
	s.pacing.update(lock, (*pacing).released)
	for _, result := range reply.Results {
		if result.KV == nil {
			continue
		}
		if _, swapped := versions[result.KV.Key]; swapped {
			versions[result.KV.Key] = store.Version(result.KV.ModifyIndex)
		}
	}
	return versions, nil
}
