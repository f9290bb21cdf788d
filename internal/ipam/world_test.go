package ipam_test

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/report"
	"terraform-provider-ipam/internal/store"
	"terraform-provider-ipam/internal/store/bolt"
	"terraform-provider-ipam/internal/store/consul"
	"terraform-provider-ipam/internal/testing/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// world is one real store under a clock that the test moves. Its methods fail the test.
type world struct {
	*testing.T
	*ipam.Service
	openStore func() (store.Store, error)
	prefix    string
	// storeAhead is how wrong the store's clock is.
	storeAhead   time.Duration
	noWitnesses  bool
	beforeCommit func()
	// elapsed is in seconds. requests and written count for all processes.
	elapsed, requests, written atomic.Int64
}

// onBothStores runs a story on Consul and on the embedded file.
func onBothStores(t *testing.T, story func(w *world)) {
	t.Parallel()
	t.Run("consul", func(t *testing.T) { onConsul(t, story) })
	t.Run("file", func(t *testing.T) {
		t.Parallel()
		file := filepath.Join(t.TempDir(), "ipam.db")
		tell(t, func() (store.Store, error) { return bolt.Open(file) }, story)
	})
}

func onConsul(t *testing.T, story func(w *world)) {
	t.Parallel()
	config := consul.Config{Address: testenv.SharedConsul(t).Address}
	tell(t, func() (store.Store, error) { return consul.Open(config, hclog.NewNullLogger()) }, story)
}

// tell ends every story with a check of the whole store.
func tell(t *testing.T, open func() (store.Store, error), story func(w *world)) {
	w := &world{T: t, openStore: open, prefix: testenv.KeyPrefix(t)}
	w.Service = w.process()
	story(w)
	if checkup, err := w.Check(t.Context(), nil); err != nil || len(checkup.Problems) > 0 {
		t.Fatalf("the store is unsound: %v %+v", err, checkup.Problems)
	}
}

// process returns a service with its own session and caches.
func (w *world) process() *ipam.Service {
	backend, err := w.openStore()
	w.ok(err)
	service, err := ipam.New(&watchedStore{Store: backend, world: w}, ipam.Options{KeyPrefix: w.prefix, Actor: "tester", Clock: w.now, NoWitnesses: w.noWitnesses})
	w.ok(err)
	w.Cleanup(service.Close)
	return service
}

type watchedStore struct {
	store.Store
	world *world
}

func (s *watchedStore) Now() time.Time {
	return s.world.now().Add(s.world.storeAhead)
}

func (w *world) now() time.Time { return time.Unix(1_800_000_000+w.elapsed.Load(), 0).UTC() }

func (s *watchedStore) Read(ctx context.Context, q store.Query) (store.Entries, error) {
	s.world.requests.Add(1)
	return s.Store.Read(ctx, q)
}

func (s *watchedStore) Commit(ctx context.Context, lock string, ops []store.Op) (map[string]store.Version, error) {
	if s.world.beforeCommit != nil {
		s.world.beforeCommit()
	}
	s.world.requests.Add(1)
	size := 0
	for _, op := range ops {
		size += len(op.Value)
	}
	s.world.written.Add(int64(size))
	if len(ops) > store.MaxOperations || size > store.MaxBytes {
		s.world.Errorf("a transaction has %d operations and %d bytes", len(ops), size)
	}
	return s.Store.Commit(ctx, lock, ops)
}

func (w *world) wait(d time.Duration) { w.elapsed.Add(int64(d / time.Second)) }

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) refused(err error, code model.Code, says ...string) {
	w.Helper()
	if !errors.Is(err, code) {
		w.Fatalf("got %v, want %q", err, code)
	}
	for _, part := range says {
		if !strings.Contains(err.Error()+report.Explain(err), part) {
			w.Fatalf("%q is missing from: %v", part, err)
		}
	}
}

func rangesOf(text string) addrs.Ranges {
	ranges, err := addrs.ParseRanges(text)
	if err != nil {
		panic(err)
	}
	return ranges
}

// lan has 253 addresses, from 10.0.0.2.
func lan() model.Definition {
	return model.Definition{Name: "lan", Subnets: []model.Subnet{{CIDR: netip.MustParsePrefix("10.0.0.0/24"), Gateway: netip.MustParseAddr("10.0.0.1")}}}
}

func ranged(name, ranges string, roles ...model.Kind) model.Definition {
	return model.Definition{Name: name, Ranges: rangesOf(ranges), Roles: roles}
}

func (w *world) create(d model.Definition) model.Definition {
	w.Helper()
	pool, err := w.CreatePool(w.Context(), d)
	w.ok(err)
	return pool.Definition
}

func (w *world) tryCreate(d model.Definition) error {
	_, err := w.CreatePool(w.Context(), d)
	return err
}

func (w *world) edit(d model.Definition) error {
	_, err := w.UpdatePool(w.Context(), d)
	return err
}

func from(pool string, kind model.Kind) model.Request {
	return model.Request{Pool: pool, Spec: model.Spec{Kind: kind, Owner: "prod"}}
}

func nodeAt(pool, address string) model.Request {
	r := from(pool, model.KindNode)
	r.Asked = addrs.Host(netip.MustParseAddr(address))
	return r
}

func setOf(pool string, size int, contiguous bool) model.Request {
	r := from(pool, model.KindVIPSet)
	r.Size, r.Contiguous = size, contiguous
	return r
}

func prefixOf(pool string, length int) model.Request {
	r := from(pool, model.KindPrefix)
	r.PrefixLength = length
	return r
}

// gets makes a claim, which must get these addresses unless they are "".
func (w *world) gets(r model.Request, want string) model.Grant {
	w.Helper()
	grant, err := w.Claim(w.Context(), r)
	w.ok(err)
	if got := strings.Join(grant.Addresses(), " "); want != "" && got != want {
		w.Fatalf("got %s, want %s", got, want)
	}
	return grant
}

func (w *world) try(r model.Request) error {
	_, err := w.Claim(w.Context(), r)
	return err
}

func (w *world) release(grants ...model.Grant) {
	w.Helper()
	for _, grant := range grants {
		w.ok(w.Release(w.Context(), grant.Held()))
	}
}

// counts checks total, used, cooling and free.
func (w *world) counts(pool, want string) {
	w.Helper()
	r, err := w.Report(w.Context(), pool)
	w.ok(err)
	if got := strings.Join([]string{r.Total.String(), r.Used.String(), r.Cooling.String(), r.Free.String()}, " "); got != want {
		w.Fatalf("pool %s counts %s, want %s", pool, got, want)
	}
}

func (w *world) finds(held model.Held, want model.Status) {
	w.Helper()
	finding, err := w.Refresh(w.Context(), held)
	if w.ok(err); finding.Status != want {
		w.Fatalf("the claim is %s, want %s: %v", finding.Status, want, finding.Trouble)
	}
}

func named(pool string, kind model.Kind, name string) model.Request {
	r := from(pool, kind)
	r.Name = name
	return r
}

func (w *world) byName(r model.Request) model.Grant {
	w.Helper()
	grant, err := w.ClaimByName(w.Context(), r)
	w.ok(err)
	return grant
}

func (w *world) update(g model.Grant, r model.Request) model.Grant {
	w.Helper()
	grant, err := w.Update(w.Context(), g.Held(), r)
	w.ok(err)
	return grant
}

func (w *world) list(f model.Filter) []model.Claim {
	w.Helper()
	claims, err := w.List(w.Context(), f)
	w.ok(err)
	return claims
}

func (w *world) allOK(outcomes []model.Outcome) {
	w.Helper()
	for _, o := range outcomes {
		w.ok(o.Err)
	}
}

func (w *world) same(got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Fatalf("got %v, want %v", got, want)
	}
}

// byHand works on the keys themselves. Keys in ops are relative to the prefix.
func (w *world) byHand(ops ...store.Op) {
	backend, err := w.openStore()
	w.ok(err)
	defer backend.Close()
	for i := range ops {
		ops[i].Key = w.prefix + "/" + ops[i].Key
	}
	for some := range slices.Chunk(ops, store.MaxOperations) {
		_, err = backend.Commit(w.Context(), "", some)
		w.ok(err)
	}
}

// keys returns a tree's values by their relative keys.
func (w *world) keys(tree string) map[string][]byte {
	backend, err := w.openStore()
	w.ok(err)
	defer backend.Close()
	values := map[string][]byte{}
	w.ok(backend.Scan(w.Context(), w.prefix+"/"+tree, func(e store.Entry) error {
		values[strings.TrimPrefix(e.Key, w.prefix+"/")] = e.Value
		return nil
	}))
	return values
}

// snapshot returns a function that takes the store back to this moment.
func (w *world) snapshot() (restore func()) {
	values := w.keys("")
	return func() {
		ops := []store.Op{{Verb: store.DeleteTree}}
		for key, value := range values {
			ops = append(ops, store.Op{Verb: store.Put, Key: key, Value: value})
		}
		w.byHand(ops...)
	}
}

// stranger returns a process that no witness reaches, and that tells none.
func (w *world) stranger() *ipam.Service {
	w.noWitnesses = true
	defer func() { w.noWitnesses = false }()
	return w.process()
}
