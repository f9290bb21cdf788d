package cli

import (
	"context"
	"os"

	"terraform-provider-ipam/internal/model"
)

const stdinPath = "-"

// readInput reads a file, or stdin for "-". read gets the name to use in errors. A read that
// blocks cannot be cancelled, so on a signal it is left behind.
func readInput[T any](ctx context.Context, stdin *os.File, path string, read func(source string, file *os.File) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	done := make(chan result, 1)
	go func() {
		var r result
		if path == stdinPath {
			r.value, r.err = read("standard input", stdin)
		} else if file, err := os.Open(path); err != nil {
			r.err = err
		} else {
			r.value, r.err = read(path, file)
			_ = file.Close()
		}
		done <- r
	}()
	select {
	case r := <-done:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, model.Errorf(model.ErrInterrupted, "Nothing was changed.")
	}
}
