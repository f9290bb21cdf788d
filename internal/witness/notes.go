package witness

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"terraform-provider-ipam/internal/model"
)

// notes keeps each mark as the name of an empty file in the user's cache folder. Processes
// only ever remove older names than one that exists, so they need no lock.
type notes struct {
	dir string
	err error
	// last is the file of the last note, which a rename turns into the next.
	last, lastUID string
}

func newNotes(place string) *notes {
	cache, err := os.UserCacheDir()
	return &notes{dir: filepath.Join(cache, "ipam", digest(place)), err: err}
}

func (n *notes) String() string { return "A note in " + n.dir }

// noteName sorts as marks do.
const noteName = "%020d-%020d"

func (n *notes) newest(_ context.Context, uid string) model.Mark {
	mark := model.Mark{UID: uid}
	if n.err != nil {
		return mark
	}
	files, _ := os.ReadDir(filepath.Join(n.dir, digest(uid)))
	for _, file := range slices.Backward(files) {
		if _, err := fmt.Sscanf(file.Name(), noteName, &mark.Epoch, &mark.Revision); err == nil {
			return mark
		}
	}
	return model.Mark{UID: uid}
}

func (n *notes) keep(mark model.Mark, _ bool) {
	if n.err != nil {
		return
	}
	dir, name := filepath.Join(n.dir, digest(mark.UID)), fmt.Sprintf(noteName, mark.Epoch, mark.Revision)
	path, last := filepath.Join(dir, name), n.last
	isSuccessor := n.lastUID == mark.UID && last <= path
	if n.last, n.lastUID = path, mark.UID; isSuccessor && os.Rename(last, path) == nil {
		return
	}
	if _, err := os.Stat(dir); err != nil {
		n.prune()
	}
	if create(path) != nil {
		return
	}
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if file.Name() < name {
			_ = os.Remove(filepath.Join(dir, file.Name())) // an old note does no harm
		}
	}
}

func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, nil, 0o600)
}

func (n *notes) status(context.Context) model.WitnessStatus {
	status := model.WitnessStatus{Name: "notes in the cache folder"}
	err := n.err
	if err == nil {
		err = create(filepath.Join(n.dir, "writable"))
	}
	if err != nil {
		status.Off = err.Error()
	}
	return status
}

// keepNotesFor outlasts any backup that is worth restoring.
const keepNotesFor = 400 * 24 * time.Hour

// prune now and then removes the notes about pools that nobody here has seen for long. Pools
// and files that last one pipeline run would otherwise pile up.
func (n *notes) prune() {
	if rand.N(64) != 0 {
		return
	}
	pools, _ := filepath.Glob(filepath.Join(filepath.Dir(n.dir), "*", "*"))
	for _, pool := range pools {
		if info, err := os.Stat(pool); err == nil && time.Since(info.ModTime()) > keepNotesFor {
			_ = os.RemoveAll(pool)
			_ = os.Remove(filepath.Dir(pool)) // fails unless that was the last
		}
	}
}
