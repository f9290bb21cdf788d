package occupancy

import (
	"bytes"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"testing"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

type storedPages map[PageID][]byte

func (p storedPages) open(root Root) Map {
	return Open(root, &Cache{}, func([]PageID) (map[PageID][]byte, error) { return p, nil }, time.Time{})
}

// savedSample has held and freed runs of both families, in the root and in pages.
func savedSample(f *testing.F, count int) (Root, storedPages) {
	m := storedPages{}.open(Root{})
	var cursors Cursors
	for family, start := range []string{"10.0.0.0", "fd00::"} {
		cursors[family] = netip.MustParseAddr(start)
		for i := range count {
			cursors[family] = cursors[family].Next().Next()
			run := Run{Range: addrs.One(cursors[family]), Holder: Holder{byte(i)}, IsPrefix: i%5 == 0}
			if i%7 == 0 {
				run = Freed(run.Range, time.Unix(1e9, 0))
			}
			if err := m.Put(run); err != nil {
				f.Fatal(err)
			}
		}
	}
	root, pages := m.Save(cursors)
	stored := storedPages{}
	for _, page := range pages {
		stored[page.ID] = page.Value
	}
	return root, stored
}

func allRuns(m Map) (runs []Run, err error) {
	err = m.Each(func(run Run) { runs = append(runs, run) })
	return runs, err
}

func FuzzRoot(f *testing.F) {
	for _, count := range []int{0, 3, 100} {
		root, _ := savedSample(f, count)
		seed, _ := root.AppendBinary(nil)
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, stored []byte) {
		var root, again Root
		if root.UnmarshalBinary(stored) != nil {
			return
		}
		written, _ := root.AppendBinary(nil)
		if err := again.UnmarshalBinary(written); err != nil {
			t.Fatalf("what was read cannot be written and read again: %v", err)
		}
		m := storedPages{}.open(root)
		runs, err := allRuns(m)
		if runsAgain, _ := allRuns(storedPages{}.open(again)); !slices.Equal(runs, runsAgain) {
			t.Fatalf("%v reads back as %v", runs, runsAgain)
		}
		if err != nil {
			return
		}
		everything := addrs.Set{addrs.IPv4.Space(), addrs.IPv6.Space()}
		_ = m.Gaps(GapSearch{Within: everything}, func(gap netipx.IPRange) bool {
			if i := slices.IndexFunc(runs, func(run Run) bool { return run.Held() && run.Range.Overlaps(gap) }); i >= 0 {
				t.Fatalf("%v is offered, though %v is held", gap, runs[i].Range)
			}
			return true
		})
	})
}

func FuzzDamagedPageIsNeverRead(f *testing.F) {
	root, pages := savedSample(f, 100)
	ids := slices.Sorted(maps.Keys(pages))
	for i, id := range ids {
		f.Add(uint8(i), pages[id])
		f.Add(uint8(i+1), pages[id])
	}
	f.Add(uint8(0), appendNode(nil, &node{}))
	f.Fuzz(func(t *testing.T, which uint8, value []byte) {
		id, damaged := ids[int(which)%len(ids)], maps.Clone(pages)
		damaged[id] = value
		_, err := allRuns(damaged.open(root))
		if mismatch, found := errors.AsType[*MismatchError](err); found == bytes.Equal(value, pages[id]) || (found && mismatch.Page != id) {
			t.Fatalf("page %d as %x: got %v", id, value, err)
		}
	})
}
