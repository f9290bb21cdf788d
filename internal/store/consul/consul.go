// Package consul keeps pools in Consul KV, under session locks.
package consul

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/consul/api"
	"github.com/hashicorp/go-hclog"
	"golang.org/x/sync/semaphore"
)

// Store implements store.Store. It makes one session, at its first write.
type Store struct {
	client                  *api.Client
	name, place, datacenter string
	// Newer Consul reads these from each operation of a transaction, not from the request.
	namespace, partition string
	log                  hclog.Logger

	clock   clock
	contact contact
	session session
	pacing  recent[pacing]
	// readable holds the keys that Consul has lately confirmed the token may read.
	readable      recent[bool]
	blockingWaits *semaphore.Weighted
}

// Open prepares a store. It sends nothing.
func Open(c Config, log hclog.Logger) (*Store, error) {
	config, err := c.merged()
	if err != nil {
		return nil, err
	}
	where := config.Address
	if !strings.Contains(where, "://") {
		where = config.Scheme + "://" + where
	}
	token := strings.TrimSpace(c.Token)
	if token != "" {
		// The client takes a token that equals CONSUL_HTTP_TOKEN for one that was not given, and
		// prefers CONSUL_HTTP_TOKEN_FILE. So the transport sends the token, and the client gets this.
		config.Token = "set by the transport"
	}
	client, err := api.NewClient(config)
	if err != nil {
		return nil, fmt.Errorf("the settings for Consul cannot be used: %w", err)
	}
	s := &Store{client: client, name: "Consul at " + where, namespace: config.Namespace, partition: config.Partition, log: log}
	s.datacenter = c.Datacenter
	s.place = fmt.Sprintf("%s%s dc=%s ns=%s partition=%s", config.Address, config.PathPrefix, c.Datacenter, s.namespace, s.partition)
	if c.Datacenter != "" {
		s.name += " (datacenter " + c.Datacenter + ")"
	}
	s.session.creating = semaphore.NewWeighted(1)
	s.blockingWaits = semaphore.NewWeighted(maxBlockingWaits)
	config.HttpClient.Transport = &transport{next: config.HttpClient.Transport, store: s, token: cmp.Or(token, config.Token)}
	return s, nil
}

// Now is the time of Consul's Date header, never the runner's.
func (s *Store) Now() time.Time { return s.clock.now() }

// Place is the address, datacenter, namespace and partition.
func (s *Store) Place() string { return s.place }

func (s *Store) String() string { return s.name }

// Close destroys the session, which releases its locks.
func (s *Store) Close() { s.endSession() }

// clock carries the last Date header forward on the monotonic clock. It never runs ahead
// of Consul.
type clock struct {
	mutex    sync.Mutex
	date     time.Time
	received time.Time
}

// observe takes the date of a reply that may have been on its way since sent.
func (c *clock) observe(header http.Header, sent time.Time) error {
	date, err := http.ParseTime(header.Get("Date"))
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// A slow reply must not set the clock back, which would cut the next lease short.
	if ahead := c.date.Add(time.Since(c.received)).Sub(date); ahead < 0 || ahead > time.Second+time.Since(sent) {
		c.date, c.received = date, time.Now()
	}
	return nil
}

func (c *clock) now() time.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.date.Add(time.Since(c.received)).Truncate(time.Second).UTC()
}
