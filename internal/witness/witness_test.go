package witness

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// agent is a store that carries announcements in memory.
type agent struct {
	store.Store
	mutex    sync.Mutex
	payloads map[string][][]byte
}

func (*agent) Place() string { return "here" }
func (*agent) CanAnnounce(context.Context, string) error {
	return &store.DeniedError{Right: store.FireEvent}
}

func (a *agent) Announce(_ context.Context, name string, payload []byte) error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.payloads[name] = append(a.payloads[name], payload)
	return nil
}

func (a *agent) Announcements(_ context.Context, name string) ([][]byte, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return slices.Clone(a.payloads[name]), nil
}

func useCache(t *testing.T, dir string) {
	t.Setenv("XDG_CACHE_HOME", dir)
	t.Setenv("HOME", dir)
}

func mark(revision int) model.Mark {
	return model.Mark{UID: "../any text", Epoch: 7, Revision: uint64(revision)}
}

func TestNotesKeepTheNewestOfManyProcesses(t *testing.T) {
	useCache(t, t.TempDir())
	var running sync.WaitGroup
	for process := range 8 {
		running.Go(func() {
			own := newNotes("place")
			for revision := process; revision < 400; revision += 8 {
				own.keep(mark(revision), true)
			}
		})
	}
	running.Wait()
	newNotes("place").keep(mark(3), false)
	if got := newNotes("place").newest(t.Context(), mark(0).UID); got != mark(399) {
		t.Errorf("the newest note is %v", got)
	}
	if got := newNotes("elsewhere").newest(t.Context(), mark(0).UID); got.Revision != 0 {
		t.Errorf("another place has the note %v", got)
	}
}

func TestEventsCarryTheLastWriteToAMachineWithNoNotes(t *testing.T) {
	// With a file in place of the cache folder, no note can be written.
	blocked := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(blocked, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	useCache(t, blocked)
	a := &agent{payloads: map[string][][]byte{}}
	writer := NewPanel(a, "ipam")
	for revision := range 100 {
		writer.Wrote(mark(revision))
	}
	writer.Saw(mark(500), "A refresh")
	writer.Close()
	if sent := a.payloads[writer.events.name]; len(sent) > 10 {
		t.Errorf("100 writes made %d events", len(sent))
	}
	if got, by := NewPanel(a, "ipam").Newest(t.Context(), mark(0).UID); got != mark(99) {
		t.Errorf("%s has %v", by, got)
	}
	if got, _ := NewPanel(a, "other").Newest(t.Context(), mark(0).UID); got.Revision != 0 {
		t.Errorf("another key prefix has heard of %v", got)
	}
	for _, status := range writer.Status(t.Context()) {
		if status.Off == "" {
			t.Errorf("%s is not reported as off", status.Name)
		}
	}
}
