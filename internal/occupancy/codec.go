package occupancy

import (
	"encoding/binary"
	"errors"
	"math"
	"net/netip"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
)

// A stored node is a tag, a count and that many runs or links. Numbers are varints, and
// each range is its distance from the one before and its length.
const (
	tagLeaf = iota
	tagLinks
)

// The tags of a run.
const (
	tagSingles = iota
	tagPrefix
	tagFreed
	tagResting
)

// A link ends in the hash of its page, or in the node itself.
const (
	tagStored = iota
	tagCarried
)

var errMalformed = errors.New("the occupancy record is malformed")

// AppendBinary appends the stored form of a saved root.
func (r Root) AppendBinary(b []byte) ([]byte, error) {
	b = binary.AppendUvarint(b, uint64(r.lastPage))
	for _, n := range r.trees {
		if n == nil {
			n = &node{}
		}
		b = appendNode(b, n)
	}
	return b, nil
}

// UnmarshalBinary reads what AppendBinary wrote.
func (r *Root) UnmarshalBinary(b []byte) error {
	d := decoder{rest: b}
	r.lastPage = PageID(d.upTo(math.MaxUint32))
	for _, f := range addrs.Families {
		r.trees[f.Index()] = d.node(f, maxCarried)
	}
	return d.finish()
}

func appendNode(b []byte, n *node) []byte {
	tag := byte(tagLeaf)
	if len(n.links) > 0 {
		tag = tagLinks
	}
	b = binary.AppendUvarint(append(b, tag), uint64(len(n.runs)+len(n.links)))
	var previous netip.Addr
	for i := range n.runs {
		run := &n.runs[i]
		b, previous = appendRange(b, previous, run.Range), run.Range.To()
		switch {
		case run.extraRest != 0 || run.reserved != 0:
			b = append(b, tagResting)
			for _, number := range [...]int64{run.freedAt, run.extraRest, run.reserved} {
				b = binary.AppendUvarint(b, uint64(number))
			}
		case !run.Held():
			b = binary.AppendUvarint(append(b, tagFreed), uint64(run.freedAt))
		case run.IsPrefix:
			b = append(append(b, tagPrefix), run.Holder[:]...)
		default:
			b = append(append(b, tagSingles), run.Holder[:]...)
		}
	}
	for i := range n.links {
		l := &n.links[i]
		b, previous = appendRange(b, previous, l.span), l.span.To()
		b = appendCount(appendCount(b, l.held), l.singles)
		for _, number := range [...]int64{int64(l.page), int64(l.widestGap), l.oldestFreed, l.newestFreed} {
			b = binary.AppendUvarint(b, uint64(number))
		}
		if l.unsaved == nil {
			b = binary.BigEndian.AppendUint64(append(b, tagStored), l.hash)
		} else {
			b = appendNode(append(b, tagCarried), l.unsaved)
		}
	}
	return b
}

func appendRange(b []byte, previous netip.Addr, r netipx.IPRange) []byte {
	base := previous.Next()
	if !previous.IsValid() {
		base = addrs.FamilyOf(r.From()).Space().From()
	}
	return appendCount(appendCount(b, addrs.Distance(base, r.From())), addrs.Distance(r.From(), r.To()))
}

// appendCount writes twice a small count, or else 1 and its three words.
func appendCount(b []byte, c addrs.Count) []byte {
	words := c.Words()
	if words[0] == 0 && words[1] == 0 && words[2] <= math.MaxInt64 {
		return binary.AppendUvarint(b, words[2]<<1)
	}
	b = append(b, 1)
	for _, word := range words {
		b = binary.AppendUvarint(b, word)
	}
	return b
}

// decoder reads zeros after its first fault, and reports it in finish.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) finish() error {
	if d.failed || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}

// node reads a node that may carry others down to the given depth.
func (d *decoder) node(f addrs.Family, depth int) *node {
	n, base := &node{}, f.Space().From()
	tag, count := d.upTo(tagLinks), int(d.upTo(MaxPageBytes))
	if tag == tagLeaf {
		n.runs = make([]Run, 0, count)
	}
	for range count {
		from := addrs.Advance(base, d.count())
		span := netipx.IPRangeFrom(from, addrs.Advance(from, d.count()))
		if d.failed = d.failed || !base.IsValid() || !span.IsValid(); d.failed {
			return &node{}
		}
		base = span.To().Next()
		if tag == tagLeaf {
			n.runs = append(n.runs, d.run(span))
		} else {
			n.links = append(n.links, d.link(span, depth))
		}
	}
	return n
}

func (d *decoder) run(span netipx.IPRange) Run {
	run := Run{Range: span}
	tag := d.upTo(tagResting)
	if tag >= tagFreed {
		run.freedAt = int64(d.upTo(math.MaxInt64 - math.MaxInt32))
		if tag == tagResting {
			run.extraRest, run.reserved = int64(d.upTo(math.MaxInt32)), int64(d.upTo(math.MaxInt32))
			d.failed = d.failed || run.freedAt == 0
		}
		return run
	}
	run.IsPrefix = tag == tagPrefix
	d.fill(run.Holder[:])
	return run
}

func (d *decoder) link(span netipx.IPRange, depth int) (l link) {
	l.span, l.held, l.singles = span, d.count(), d.count()
	l.page, l.widestGap = PageID(d.upTo(math.MaxUint32)), int(d.upTo(129))
	l.oldestFreed, l.newestFreed = int64(d.upTo(math.MaxInt64)), int64(d.upTo(math.MaxInt64))
	if d.upTo(uint64(min(depth, tagCarried))) == tagCarried {
		l.unsaved = d.node(addrs.FamilyOf(span.From()), depth-1)
		d.failed = d.failed || l.unsaved.summary() != l.summary
		return l
	}
	var hash [8]byte
	d.fill(hash[:])
	l.hash = binary.BigEndian.Uint64(hash[:])
	return l
}

func (d *decoder) count() addrs.Count {
	if first := d.upTo(math.MaxUint64); first&1 == 0 {
		return addrs.CountOf(first >> 1)
	}
	return addrs.CountFromWords([3]uint64{d.upTo(1), d.upTo(math.MaxUint64), d.upTo(math.MaxUint64)})
}

func (d *decoder) upTo(limit uint64) uint64 {
	number, length := binary.Uvarint(d.rest)
	if d.failed = d.failed || length <= 0 || number > limit; d.failed {
		return 0
	}
	d.rest = d.rest[length:]
	return number
}

func (d *decoder) fill(b []byte) {
	copied := copy(b, d.rest)
	d.rest = d.rest[copied:]
	d.failed = d.failed || copied < len(b)
}
