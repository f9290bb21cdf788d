package consul

import (
	"sync"
	"time"
)

const (
	recentFor  = time.Minute
	recentKeys = 4096
)

// recent is a cache by key whose entries expire and whose size is bounded, so that a process
// which runs for months neither grows nor trusts an old answer. The zero value is empty.
type recent[V any] struct {
	mutex   sync.Mutex
	entries map[string]recentEntry[V]
}

type recentEntry[V any] struct {
	value   V
	expires time.Time
}

// get returns the zero value for a key that is missing or has expired.
func (r *recent[V]) get(key string) V {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.lookup(key)
}

// update changes the key's value and starts its time again.
func (r *recent[V]) update(key string, change func(*V)) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	value := r.lookup(key)
	change(&value)
	if r.entries == nil || len(r.entries) >= recentKeys {
		r.entries = map[string]recentEntry[V]{}
	}
	r.entries[key] = recentEntry[V]{value, time.Now().Add(recentFor)}
}

func (r *recent[V]) lookup(key string) (value V) {
	if entry := r.entries[key]; time.Now().Before(entry.expires) {
		value = entry.value
	}
	return value
}
