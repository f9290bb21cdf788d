package occupancy

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// shelf stores a map's root and pages, and counts what is read from it.
type shelf struct {
	root    []byte
	pages   map[PageID][]byte
	cursors Cursors
	fetched int
}

func (s *shelf) open(t *testing.T, cache *Cache, forgetUpTo int64) Map {
	var root Root
	if err := root.UnmarshalBinary(s.root); s.root != nil && err != nil {
		t.Fatal(err)
	}
	return Open(root, cache, func(ids []PageID) (map[PageID][]byte, error) {
		s.fetched += len(ids)
		found := map[PageID][]byte{}
		for _, id := range ids {
			if value, ok := s.pages[id]; ok {
				found[id] = value
			}
		}
		return found, nil
	}, time.Unix(forgetUpTo, 0))
}

func (s *shelf) save(t *testing.T, m Map) {
	promised := m.ChangedPages(s.cursors)
	root, pages := m.Save(s.cursors)
	if len(pages) != promised {
		t.Fatalf("%d pages are saved, and %d were counted", len(pages), promised)
	}
	s.root, _ = root.AppendBinary(nil)
	for _, page := range pages {
		if s.pages[page.ID] = page.Value; page.Value == nil {
			delete(s.pages, page.ID)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Tiny pages put a boundary between almost any two runs.
func useTinyPages(t *testing.T) {
	runs, links := maxRuns, maxLinks
	maxRuns, maxLinks = 3, 3
	t.Cleanup(func() { maxRuns, maxLinks = runs, links })
}

func TestRandomEditsAgainstOneCellPerAddress(t *testing.T) {
	useTinyPages(t)
	for seed, start := range []string{"0.0.0.0", "255.255.255.0", "::", "fd00::ffff:ffff:ffff:ff80", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:ff00"} {
		t.Run(start, func(t *testing.T) {
			w := &window{t: t, random: rand.New(rand.NewPCG(uint64(seed), 2)), first: netip.MustParseAddr(start)}
			stored, warm := &shelf{pages: map[PageID][]byte{}}, &Cache{}
			for now := int64(100); now < 700; now++ {
				cache := warm
				if w.random.IntN(4) == 0 {
					cache = &Cache{}
				}
				m := stored.open(t, cache, now-50)
				for range 1 + w.random.IntN(3) {
					w.edit(&m, now)
				}
				// An edit of a copy must leave no trace.
				discarded := m
				check(t, discarded.Clear(w.span(0, cells-1)))
				w.compare(&m, now-int64(w.random.IntN(50)))
				if cursor, _ := w.randomSpan(1); w.random.IntN(3) == 0 {
					stored.cursors[addrs.FamilyOf(w.first).Index()] = w.span(cursor, cursor).From()
				}
				stored.save(t, m)
			}
			m := stored.open(t, &Cache{}, 0)
			check(t, m.Clear(w.span(0, cells-1)))
			if stored.save(t, m); len(stored.pages) > 0 {
				t.Fatalf("an empty map has %d pages", len(stored.pages))
			}
		})
	}
}

const cells = 256

// window is the model: the run that covers each address, or the zero Run.
type window struct {
	t      *testing.T
	random *rand.Rand
	first  netip.Addr
	cells  [cells]Run
}

func (w *window) span(from, to int) netipx.IPRange {
	return netipx.IPRangeFrom(addrs.Advance(w.first, addrs.CountOf(uint64(from))), addrs.Advance(w.first, addrs.CountOf(uint64(to))))
}

func (w *window) randomSpan(longest int) (from, to int) {
	from = w.random.IntN(cells)
	return from, min(from+w.random.IntN(longest), cells-1)
}

func (w *window) edit(m *Map, now int64) {
	from, to := w.randomSpan([]int{1, 1, 3, 12}[w.random.IntN(4)])
	run := Run{Range: w.span(from, to), Holder: Holder{1, byte(now)}, IsPrefix: w.random.IntN(4) == 0}
	switch w.random.IntN(10) {
	case 0:
		run = Run{}
		check(w.t, m.Clear(w.span(from, to)))
	case 1:
		run = Freed(run.Range, time.Unix(now, 0))
		check(w.t, m.Put(run))
	case 2:
		_, err := m.Sweep()
		check(w.t, err)
		return
	default:
		check(w.t, m.Put(run))
	}
	for i := from; i <= to; i++ {
		w.cells[i] = run
	}
}

func (w *window) where(from, to int, is func(Run) bool) addrs.Set {
	var ranges []netipx.IPRange
	for i := from; i <= to; i++ {
		if is(w.cells[i]) {
			ranges = append(ranges, w.span(i, i))
		}
	}
	return addrs.NewSet(ranges...)
}

func (w *window) compare(m *Map, coolingAfter int64) {
	isHeld := func(r Run) bool { return r.Holder != Holder{} }
	isCooling := func(r Run) bool { return r.freedAt > coolingAfter }
	from, to := w.randomSpan(2 * cells)
	within := addrs.Set{w.span(from, to)}
	same := func(what string, got, want addrs.Set) {
		if !slices.Equal(got, want) {
			w.t.Fatalf("%s in %v:\n got %v\nwant %v", what, within, []netipx.IPRange(got), []netipx.IPRange(want))
		}
	}

	var held, cooling addrs.Set
	check(w.t, m.Held(within[0], func(run Run) bool {
		if cell := w.cells[addrs.Distance(w.first, run.Range.From()).Words()[2]]; cell.Holder != run.Holder || cell.IsPrefix != run.IsPrefix {
			w.t.Fatalf("run %v should be %v", run, cell)
		}
		held = append(held, addrs.Overlap(run.Range, within[0]))
		return true
	}))
	same("held", addrs.NewSet(held...), w.where(from, to, isHeld))
	if count, err := m.CountHeld(within); err != nil || count != held.Size() {
		w.t.Fatalf("%s are counted of %s held: %v", count, held.Size(), err)
	}
	freed, err := m.FreedAfter(within, time.Unix(coolingAfter, 0))
	check(w.t, err)
	for _, run := range freed {
		cooling = append(cooling, run.Range)
	}
	same("cooling", addrs.NewSet(cooling...), w.where(from, to, isCooling))

	free := w.where(from, to, func(r Run) bool { return !isHeld(r) && !isCooling(r) })
	search := GapSearch{Within: within, CoolingAfter: time.Unix(coolingAfter, 0), HostBits: w.random.IntN(3)}
	if search.HostBits == 0 {
		search.Singles = addrs.Set{w.span(0, cells-1)}
	}
	var gaps addrs.Set
	check(w.t, m.Gaps(search, func(gap netipx.IPRange) bool {
		gaps = append(gaps, gap)
		return true
	}))
	isTooSmall := func(gap netipx.IPRange) bool { return addrs.WidestBlock(gap) < search.HostBits }
	same(fmt.Sprintf("gaps of %d bits", search.HostBits), slices.DeleteFunc(gaps, isTooSmall), slices.DeleteFunc(free, isTooSmall))
}

func fullShelf(t *testing.T, runs, except int) (*shelf, *window) {
	stored, w := &shelf{pages: map[PageID][]byte{}}, &window{first: netip.MustParseAddr("10.0.0.0")}
	m := stored.open(t, &Cache{}, 0)
	for i := range runs {
		if i != except {
			check(t, m.Put(Run{Range: w.span(i, i), Holder: Holder{1}}))
		}
	}
	stored.save(t, m)
	return stored, w
}

func TestTheOneFreeAddressIsFoundAlongOnePath(t *testing.T) {
	stored, w := fullShelf(t, 20_000, 12_345)
	m := stored.open(t, &Cache{}, 0)
	var gaps addrs.Set
	check(t, m.Gaps(GapSearch{Within: addrs.Set{w.span(0, 19_999)}}, func(gap netipx.IPRange) bool {
		gaps = append(gaps, gap)
		return true
	}))
	if !slices.Equal(gaps, addrs.Set{w.span(12_345, 12_345)}) || stored.fetched > 2 {
		t.Fatalf("found %v in %d of %d pages", gaps, stored.fetched, len(stored.pages))
	}
}

func TestADamagedPageIsNeverFreeSpace(t *testing.T) {
	stored, _ := fullShelf(t, 500, -1)
	for id, value := range maps.Clone(stored.pages) {
		for _, damaged := range [][]byte{nil, {tagLeaf, 0}, value[:len(value)-1]} {
			stored.pages[id] = damaged
			m := stored.open(t, &Cache{}, 0)
			if mismatch, ok := errors.AsType[*MismatchError](m.Each(func(Run) {})); !ok || mismatch.Page != id {
				t.Fatalf("page %d was read as %x", id, damaged)
			}
		}
		stored.pages[id] = value
	}
}

func TestTheWidestPagesStayWithinTheirBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 3))
	stored := &shelf{pages: map[PageID][]byte{}}
	m := stored.open(t, &Cache{}, 0)
	for range 10_000 {
		var raw [16]byte
		for i := range raw {
			raw[i] = byte(random.Uint32())
		}
		from := netip.AddrFrom16(raw)
		to := addrs.Advance(from, addrs.CountFromWords([3]uint64{0, random.Uint64() >> 20, random.Uint64()}))
		check(t, m.Put(Run{Range: netipx.IPRangeFrom(from, to), Holder: Holder{1}, IsPrefix: true}))
	}
	stored.save(t, m)
	for id, value := range stored.pages {
		if len(value) > MaxPageBytes {
			t.Fatalf("page %d has %d bytes", id, len(value))
		}
	}
}
