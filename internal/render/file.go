package render

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"text/template"
	"time"

	"github.com/moby/sys/atomicwriter"

	"terraform-provider-ipam/internal/model"
)

// ErrWouldEmpty is the refusal to replace a file with one that lists nothing.
var ErrWouldEmpty = errors.New("the new file would list nothing")

// File is the output of a template.
type File struct {
	Template   *template.Template
	Path       string
	AllowEmpty bool
	// Reload, if set, tells the file's reader of a change. It stays due until it succeeds,
	// across restarts too.
	Reload func(context.Context) error
}

// Update replaces the file atomically if the claims give it other content, and then reloads.
func (f *File) Update(ctx context.Context, claims []model.Claim) (written bool, err error) {
	path := f.Path
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := readVersion(path)
	if err != nil {
		return false, err
	}
	data := Data{Claims: make([]Claim, len(claims)), Serial: old.serial}
	for i := range claims {
		data.Claims[i] = newClaim(&claims[i])
	}
	content, err := execute(f.Template, data)
	if err != nil {
		return false, err
	}
	due := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".reload")
	if written = !old.exists || !bytes.Equal(content, old.content); written {
		if !f.AllowEmpty && !isBlank(old.content) && (len(claims) == 0 || isBlank(content)) {
			return false, ErrWouldEmpty
		}
		if f.Reload != nil {
			if err := os.WriteFile(due, nil, 0o600); err != nil {
				return false, err
			}
		}
		if err := f.write(path, old, data, content); err != nil {
			return false, err
		}
	}
	if _, err := os.Stat(due); f.Reload == nil || errors.Is(err, fs.ErrNotExist) {
		return written, nil
	}
	if err := f.Reload(ctx); err != nil {
		return written, err
	}
	return written, os.Remove(due)
}

// write gives the content the next serial. The file's time holds it, so a restart needs no other state.
func (f *File) write(path string, old version, data Data, withOldSerial []byte) error {
	data.Serial = max(time.Now().Unix(), old.serial+1)
	content, err := execute(f.Template, data)
	if err != nil {
		return err
	}
	if err := atomicwriter.WriteFile(path, content, old.mode); err != nil || bytes.Equal(content, withOldSerial) {
		return err
	}
	return os.Chtimes(path, time.Time{}, time.Unix(data.Serial, 0))
}

// version is the file as it stands.
type version struct {
	exists  bool
	content []byte
	mode    fs.FileMode
	serial  int64
}

func readVersion(path string) (version, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return version{mode: 0o644}, nil
	case err != nil:
		return version{}, err
	case !info.Mode().IsRegular():
		return version{}, errors.New(path + " is not a regular file")
	}
	content, err := os.ReadFile(path)
	return version{exists: true, content: content, mode: info.Mode().Perm(), serial: info.ModTime().Unix()}, err
}

func isBlank(content []byte) bool { return len(bytes.TrimSpace(content)) == 0 }
