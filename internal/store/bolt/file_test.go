package bolt

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-ipam/internal/store"
)

func TestReadingMakesNoFile(t *testing.T) {
	dir := t.TempDir()
	s, _ := Open(filepath.Join(dir, "ipam.db"))
	entries, err := s.Read(t.Context(), store.Query{Keys: []string{"a"}})
	if made, _ := os.ReadDir(dir); err != nil || len(entries) > 0 || len(made) > 0 {
		t.Fatalf("read %v, %v, and made %v", entries, err, made)
	}
}

func TestAForeignOrCutFileIsAnErrorAndStaysAsItIs(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ipam.db")
	s, _ := Open(path)
	put := []store.Op{{Verb: store.Put, Key: "a", Value: bytes.Repeat([]byte("x"), 100_000)}}
	if _, err := s.Commit(t.Context(), "", put); err != nil {
		t.Fatal(err)
	}
	whole, _ := os.ReadFile(path)
	for name, content := range map[string][]byte{"text": []byte(`{"version": 4}`), "long text": bytes.Repeat([]byte("text\n"), 9000), "cut": whole[:len(whole)/8]} {
		s, _ := Open(filepath.Join(t.TempDir(), "ipam.db"))
		if err := os.WriteFile(s.path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		_, readErr := s.Read(t.Context(), store.Query{Keys: []string{"a"}})
		_, writeErr := s.Commit(t.Context(), "", put)
		if after, _ := os.ReadFile(s.path); readErr == nil || writeErr == nil || !bytes.Equal(after, content) {
			t.Errorf("%s: reading gives %v and writing %v", name, readErr, writeErr)
		}
	}
}

func TestAVisitorsPanicIsNotCalledDamage(t *testing.T) {
	s, _ := Open(filepath.Join(t.TempDir(), "ipam.db"))
	put := []store.Op{{Verb: store.Put, Key: "t/a"}}
	if _, err := s.Commit(t.Context(), "", put); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if got := recover(); got != "a bug" {
			t.Errorf("the panic became %v", got)
		}
		if _, err := s.Commit(t.Context(), "", put); err != nil {
			t.Errorf("afterwards: %v", err)
		}
	}()
	t.Error(s.Scan(t.Context(), "t/", func(store.Entry) error { panic("a bug") }))
}
