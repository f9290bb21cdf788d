package consul

import (
	"context"
	"time"

	"terraform-provider-ipam/internal/store"
)

const (
	// maxBlockingWaits leaves most connections to reads and writes. Further waiters poll.
	maxBlockingWaits = maxConnections / 4
	pollInterval     = time.Second
)

// Wait watches the tree's index with a blocking query.
func (s *Store) Wait(ctx context.Context, tree string, after store.Version) (store.Version, error) {
	for deadline := time.Now().Add(store.MaxWait); ; {
		// A blocking query sleeps through an index that is already lower, as after a restore.
		version, err := s.treeIndex(ctx, tree, 0, 0)
		left := time.Until(deadline)
		if err != nil || version != after || left <= 0 {
			return version, err
		}
		if s.blockingWaits.TryAcquire(1) {
			defer s.blockingWaits.Release(1)
			return s.treeIndex(ctx, tree, after, left)
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// treeIndex lists only the tree's first level: the reply stays small, and its index covers all levels.
func (s *Store) treeIndex(ctx context.Context, tree string, after store.Version, wait time.Duration) (version store.Version, err error) {
	err = s.request(ctx, wait+requestTimeout, store.DeniedError{Right: store.ListKeys, Key: tree}, func(ctx context.Context) error {
		options := queryOptions(ctx)
		options.WaitIndex, options.WaitTime = uint64(after), wait
		_, meta, err := s.client.KV().Keys(tree, "/", options)
		if err == nil {
			version = store.Version(max(meta.LastIndex, 1))
		}
		return err
	})
	return version, err
}
