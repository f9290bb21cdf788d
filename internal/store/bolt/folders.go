package bolt

import (
	"bytes"
	"context"
	"strings"

	"go.etcd.io/bbolt"
)

// Folders skips from each folder to the next.
func (s *Store) Folders(ctx context.Context, tree string) (names []string, err error) {
	err = s.use(ctx, false, func(db *bbolt.DB) error {
		return view(db, func(bucket *bbolt.Bucket) error {
			cursor := bucket.Cursor()
			for key, _ := cursor.Seek([]byte(tree)); bytes.HasPrefix(key, []byte(tree)); {
				name, _, isFolder := strings.Cut(string(key[len(tree):]), "/")
				if !isFolder {
					key, _ = cursor.Next()
					continue
				}
				names = append(names, name)
				key, _ = cursor.Seek([]byte(tree + name + string('/'+1)))
			}
			return nil
		})
	})
	return names, err
}
