package bolt

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"slices"

	"go.etcd.io/bbolt"

	"terraform-provider-ipam/internal/store"
)

var bucketName = []byte("ipam")

// Read answers from one bbolt transaction.
func (s *Store) Read(ctx context.Context, q store.Query) (store.Entries, error) {
	entries := store.Entries{}
	return entries, s.use(ctx, false, func(db *bbolt.DB) error { return read(db, q, entries) })
}

// Lock keeps the file open, and so locked, until Commit or Unlock.
func (s *Store) Lock(ctx context.Context, lock string, q store.Query) (store.Entries, error) {
	entries := store.Entries{}
	return entries, s.use(ctx, true, func(db *bbolt.DB) error {
		s.locks[lock] = struct{}{}
		return read(db, q, entries)
	})
}

// Scan walks the tree in one bbolt transaction.
func (s *Store) Scan(ctx context.Context, tree string, visit func(store.Entry) error) error {
	marked := func(e store.Entry) error {
		s.inVisitor = true
		err := visit(e)
		s.inVisitor = false
		return err
	}
	return s.use(ctx, false, func(db *bbolt.DB) error {
		return view(db, func(bucket *bbolt.Bucket) error { return scan(bucket, tree, marked) })
	})
}

// Commit applies the ops in one bbolt transaction, which is on disk when it returns.
func (s *Store) Commit(ctx context.Context, lock string, ops []store.Op) (map[string]store.Version, error) {
	versions := map[string]store.Version{}
	return versions, s.use(ctx, true, func(db *bbolt.DB) error {
		defer delete(s.locks, lock)
		return db.Update(func(tx *bbolt.Tx) error {
			bucket, err := tx.CreateBucketIfNotExists(bucketName)
			for i := 0; err == nil && i < len(ops); i++ {
				if err = apply(bucket, ops[i]); ops[i].Verb == store.Swap {
					versions[ops[i].Key] = versionOf(bucket.Get([]byte(ops[i].Key)))
				}
			}
			return err
		})
	})
}

func apply(bucket *bbolt.Bucket, op store.Op) error {
	key := []byte(op.Key)
	if (op.Verb == store.Check || op.Verb == store.Swap) && versionOf(bucket.Get(key)) != op.Version {
		return store.ErrConflict
	}
	switch op.Verb {
	case store.Swap, store.Put:
		// A nil value would read back as a missing key.
		return bucket.Put(key, append([]byte{}, op.Value...))
	case store.Delete:
		return bucket.Delete(key)
	case store.DeleteTree:
		var doomed []string
		err := scan(bucket, op.Key, func(e store.Entry) error {
			doomed = append(doomed, e.Key)
			return nil
		})
		for _, key := range doomed {
			err = errors.Join(err, bucket.Delete([]byte(key)))
		}
		return err
	default:
		return nil
	}
}

func view(db *bbolt.DB, work func(*bbolt.Bucket) error) error {
	if db == nil {
		return nil
	}
	return db.View(func(tx *bbolt.Tx) error {
		if bucket := tx.Bucket(bucketName); bucket != nil {
			return work(bucket)
		}
		return nil
	})
}

func read(db *bbolt.DB, q store.Query, into store.Entries) error {
	keep := func(e store.Entry) error {
		into[e.Key] = e
		return nil
	}
	return view(db, func(bucket *bbolt.Bucket) (err error) {
		for _, key := range slices.Concat(q.Keys, q.Optional) {
			if value := bucket.Get([]byte(key)); value != nil {
				into[key] = entryOf(key, value)
			}
		}
		for _, tree := range q.Trees {
			err = errors.Join(err, scan(bucket, tree, keep))
		}
		return err
	})
}

func scan(bucket *bbolt.Bucket, tree string, visit func(store.Entry) error) error {
	prefix, cursor := []byte(tree), bucket.Cursor()
	for key, value := cursor.Seek(prefix); key != nil && bytes.HasPrefix(key, prefix); key, value = cursor.Next() {
		if err := visit(entryOf(string(key), value)); err != nil {
			return err
		}
	}
	return nil
}

func entryOf(key string, value []byte) store.Entry {
	return store.Entry{Key: key, Value: bytes.Clone(value), Version: versionOf(value)}
}

// versionOf hashes the value. Unlike a counter, that stays right when the file is swapped
// for a backup under a running process.
func versionOf(value []byte) store.Version {
	if value == nil {
		return 0
	}
	sum := sha256.Sum256(value)
	return store.Version(binary.BigEndian.Uint64(sum[:]) | 1)
}
