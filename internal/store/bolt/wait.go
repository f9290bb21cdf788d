package bolt

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"terraform-provider-ipam/internal/store"
)

const (
	pollInterval = 100 * time.Millisecond
	// headerBytes covers bbolt's two meta pages at any page size. Every commit rewrites one.
	headerBytes = 128 << 10
)

// Wait polls the file without locking it, and wakes for a change to any tree.
func (s *Store) Wait(ctx context.Context, _ string, after store.Version) (store.Version, error) {
	for deadline := time.Now().Add(store.MaxWait); ; {
		version, err := s.fileVersion()
		if err != nil || version != after || time.Now().After(deadline) {
			return version, err
		}
		select {
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
}

// fileVersion hashes the header. A modification time can be the same for two commits.
func (s *Store) fileVersion() (store.Version, error) {
	file, err := os.Open(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return versionOf([]byte{}), nil
	}
	if err != nil {
		return 0, err
	}
	defer file.Close()
	header, err := io.ReadAll(io.LimitReader(file, headerBytes))
	return versionOf(header), err
}
