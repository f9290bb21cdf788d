package consul

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/consul/api"

	"terraform-provider-ipam/internal/store"
)

// scanTimeout allows for a pool of the largest size on a slow link.
const scanTimeout = 2 * time.Minute

// Read takes one request, and a second when one of q.Keys is missing.
func (s *Store) Read(ctx context.Context, q store.Query) (store.Entries, error) {
	return s.read(ctx, nil, q)
}

// read runs the query after the given lock operation, if any.
//
// Consul drops what a token may not read from a result, without an error. Only "get" tells
// that from a missing key, and it does so by failing the transaction. So a key that failed
// is asked for again as a tree, which may be empty.
func (s *Store) read(ctx context.Context, lock []api.KVTxnOp, q store.Query) (store.Entries, error) {
	ops := slices.Grow(slices.Clip(lock), q.Len())
	for _, key := range q.Keys {
		ops = append(ops, api.KVTxnOp{Verb: api.KVGet, Key: key})
	}
	for _, key := range slices.Concat(q.Optional, q.Trees) {
		ops = append(ops, api.KVTxnOp{Verb: api.KVGetTree, Key: key})
	}
	for {
		reply, err := s.transact(ctx, ops)
		if err == nil && reply.ResultsFilteredByACLs {
			return nil, new(denialOf(ops[len(lock)]))
		}
		if err == nil {
			return s.collect(ctx, q, ops, reply.Results)
		}
		refused, ok := errors.AsType[*refusal](err)
		if !ok {
			return nil, err
		}
		for _, failure := range refused.failures {
			if ops[failure.OpIndex].Verb != api.KVGet {
				return nil, err
			}
			ops[failure.OpIndex].Verb = api.KVGetTree
		}
	}
}

func (s *Store) collect(ctx context.Context, q store.Query, ops []api.KVTxnOp, results api.TxnResults) (store.Entries, error) {
	entries := make(store.Entries, len(results))
	empty := slices.Clone(q.Trees)
	for _, result := range results {
		pair := result.KV
		if pair == nil {
			return nil, errNotConsul
		}
		// A key asked for as a tree also brings the keys that merely start with it.
		holdsKey := func(tree string) bool { return strings.HasPrefix(pair.Key, tree) }
		if slices.ContainsFunc(q.Trees, holdsKey) || slices.Contains(q.Keys, pair.Key) || slices.Contains(q.Optional, pair.Key) {
			entries[pair.Key] = entryOf(pair)
		}
		empty = slices.DeleteFunc(empty, holdsKey)
	}
	for _, op := range ops {
		if op.Verb == api.KVGet && entries[op.Key].Version == 0 {
			return nil, new(denialOf(op))
		}
	}
	if len(entries) == 0 && len(q.Keys) > 0 {
		empty = slices.Insert(empty, 0, q.Keys[0])
	}
	return entries, s.confirmReadable(ctx, empty...)
}

// confirmReadable tells "nothing there" from "nothing you may see". A check of a missing
// key fails either way, but Consul refuses one that may not be read before it runs any.
func (s *Store) confirmReadable(ctx context.Context, keys ...string) error {
	var checks []api.KVTxnOp
	for _, key := range keys {
		if !s.readable.get(key) {
			checks = append(checks, api.KVTxnOp{Verb: api.KVCheckIndex, Key: key, Index: 1})
		}
	}
	if len(checks) == 0 {
		return nil
	}
	if _, err := s.transact(ctx, checks); err != nil && !errors.Is(err, store.ErrConflict) {
		return err
	}
	for _, check := range checks {
		s.readable.update(check.Key, func(readable *bool) { *readable = true })
	}
	return nil
}

// Scan decodes one consistent listing as it arrives.
func (s *Store) Scan(ctx context.Context, tree string, visit func(store.Entry) error) error {
	var (
		visited  int
		visitErr error
	)
	stream := func(body io.Reader) error {
		decoder := json.NewDecoder(body)
		_, err := decoder.Token()
		for err == nil && visitErr == nil && decoder.More() {
			var pair api.KVPair
			if err = decoder.Decode(&pair); err == nil {
				visited++
				visitErr = visit(entryOf(&pair))
			}
		}
		if err == nil && visitErr == nil {
			// Without the closing bracket, a cut connection would pass for a short listing.
			_, err = decoder.Token()
		}
		return err
	}
	err := s.request(ctx, scanTimeout, store.DeniedError{Right: store.ListKeys, Key: tree}, func(ctx context.Context) error {
		_, _, err := s.client.KV().List(tree, queryOptions(context.WithValue(ctx, streamKey{}, stream)))
		return err
	})
	switch {
	case err != nil:
		return err
	case visited == 0:
		return s.confirmReadable(ctx, tree)
	}
	return visitErr
}

func entryOf(pair *api.KVPair) store.Entry {
	return store.Entry{Key: pair.Key, Value: pair.Value, Version: store.Version(pair.ModifyIndex)}
}
