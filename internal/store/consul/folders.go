package consul

import (
	"context"
	"strings"

	"terraform-provider-ipam/internal/store"
)

// Folders lists one level of keys.
func (s *Store) Folders(ctx context.Context, tree string) (names []string, err error) {
	var keys []string
	err = s.request(ctx, scanTimeout, store.DeniedError{Right: store.ListKeys, Key: tree}, func(ctx context.Context) (err error) {
		keys, _, err = s.client.KV().Keys(tree, "/", queryOptions(ctx))
		return err
	})
	for _, key := range keys {
		if name, isFolder := strings.CutSuffix(strings.TrimPrefix(key, tree), "/"); isFolder {
			names = append(names, name)
		}
	}
	if err == nil && len(names) == 0 {
		err = s.confirmReadable(ctx, tree)
	}
	return names, err
}
