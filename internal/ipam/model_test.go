package ipam_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
	"time"

	"terraform-provider-ipam/internal/model"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ipam"
)

// modelSize is large enough for a pool to outgrow its head and split into pages.
const modelSize = 512

// modelPool is one cell for each address of the window.
type modelPool struct {
	definition model.Definition
	offered    [modelSize]bool
	holder     [modelSize]model.ID
	rest       [modelSize]time.Duration
	cursor     int
}

// oracle predicts every single address, and checks every prefix, of a random run.
type oracle struct {
	*world
	random    *rand.Rand
	addresses []netip.Addr
	processes []*ipam.Service
	pools     []*modelPool
	claims    []model.Claim
}

func TestRandomRunsAgainstOneCellPerAddress(t *testing.T) {
	t.Parallel()
	for seed, start := range []string{"0.0.0.0", "255.255.254.0", "::", "ffff:ffff:ffff:ffff:ffff:ffff:ffff:fe00"} {
		t.Run(start, func(t *testing.T) {
			onConsul(t, func(w *world) {
				m := &oracle{world: w, random: rand.New(rand.NewPCG(uint64(seed), 4)), processes: []*ipam.Service{w.Service, w.process()}}
				for a := netip.MustParseAddr(start); len(m.addresses) < modelSize; a = a.Next() {
					m.addresses = append(m.addresses, a)
				}
				m.pools = []*modelPool{{definition: w.create(ranged("root", m.span(0, modelSize-1))), cursor: -1}}
				m.pools[0].offer(0, modelSize-1, true)
				for range 900 {
					m.step()
				}
				for _, p := range m.pools {
					m.compare(p)
				}
			})
		})
	}
}

func (m *oracle) span(from, to int) string {
	return fmt.Sprint(m.addresses[from], "-", m.addresses[to])
}

func (m *oracle) cells(block netip.Prefix) (from, to int) {
	from = slices.Index(m.addresses, block.Addr())
	return from, from + 1<<(block.Addr().BitLen()-block.Bits()) - 1
}

func (p *modelPool) offer(from, to int, offered bool) {
	for i := from; i <= to; i++ {
		p.offered[i] = offered
	}
}

func (p *modelPool) isFree(i int) bool { return p.offered[i] && p.holder[i].IsZero() }

func (m *oracle) pool(name string) *modelPool {
	return m.pools[slices.IndexFunc(m.pools, func(p *modelPool) bool { return p.definition.Name == name })]
}

func (m *oracle) step() {
	// Two processes take turns, so caches are often out of date.
	m.Service = m.processes[min(m.random.IntN(4), 1)]
	p := m.pools[0]
	if m.random.IntN(4) == 0 {
		p = m.pools[m.random.IntN(len(m.pools))]
	}
	switch action := m.random.IntN(100); {
	case action < 45:
		m.claimSingles(p, from(p.definition.Name, model.KindNode), 1)
	case action < 52:
		size := 1 + m.random.IntN(4)
		m.claimSingles(p, setOf(p.definition.Name, size, false), size)
	case action < 59:
		m.claimPrefix(p, 1+m.random.IntN(4))
	case action < 64:
		m.exclude(p)
	case action < 66:
		m.compare(p)
	case len(m.claims) == 0:
	case action < 76:
		m.resizeOrDelegate(&m.claims[m.random.IntN(len(m.claims))])
	default:
		m.releaseOne(m.random.IntN(len(m.claims)))
	}
}

// next returns the cells that a pick of n must take, or nil. The clock stands still, so those
// that never had a holder come first, then those of prefixes, and then the others.
func (m *oracle) next(p *modelPool, kind model.Kind, n int) (cells []int) {
	for _, rest := range []time.Duration{0, model.RestAfter(model.KindPrefix).For, model.RestAfterRelease.For} {
		for step := 1; step <= modelSize && len(cells) < n; step++ {
			i := (p.cursor + step) % modelSize
			isEdge := m.addresses[i].Is4() && (i%256 == 0 || i%256 == 255)
			if p.isFree(i) && p.rest[i] == rest && (kind == model.KindNode || !isEdge) {
				cells = append(cells, i)
			}
		}
	}
	if len(cells) < n {
		return nil
	}
	return cells
}

func (m *oracle) free(p *modelPool, kind model.Kind, blocks []netip.Prefix) {
	m.mark(p, blocks, model.ID{})
	for _, block := range blocks {
		for i, to := m.cells(block); i <= to; i++ {
			p.rest[i] = model.RestAfter(kind).For
		}
	}
}

// expect checks the outcome of a pick, and records it.
func (m *oracle) expect(p *modelPool, want []int, id model.ID, got []netip.Prefix, err error) bool {
	if want == nil {
		if !errors.Is(err, model.ErrNotOffered) || slices.Contains(p.offered[:], true) {
			m.refused(err, model.ErrNoIPs)
		}
		return false
	}
	m.ok(err)
	for i, cell := range want {
		if got[len(got)-len(want)+i].Addr() != m.addresses[cell] {
			m.Fatalf("picked %v, want %s", got, m.addresses[cell])
		}
		p.holder[cell], p.cursor = id, cell
	}
	return true
}

func (m *oracle) claimSingles(p *modelPool, r model.Request, n int) {
	grant, err := m.Claim(m.Context(), r)
	if m.expect(p, m.next(p, r.Kind, n), grant.ID, grant.Blocks, err) {
		m.claims = append(m.claims, grant.Claim)
	}
}

func (m *oracle) claimPrefix(p *modelPool, hostBits int) {
	var fitting []int
	for start := 0; start < modelSize; start += 1 << hostBits {
		end := start
		for end < start+1<<hostBits && p.isFree(end) {
			end++
		}
		if end == start+1<<hostBits {
			fitting = append(fitting, start)
		}
	}
	grant, err := m.Claim(m.Context(), prefixOf(p.definition.Name, m.addresses[0].BitLen()-hostBits))
	if fitting == nil {
		m.expect(p, nil, grant.ID, nil, err)
		return
	}
	m.ok(err)
	if from, _ := m.cells(grant.Blocks[0]); !slices.Contains(fitting, from) {
		m.Fatalf("%s is not free", grant.Blocks[0])
	}
	m.mark(p, grant.Blocks, grant.ID)
	m.claims = append(m.claims, grant.Claim)
}

func (m *oracle) mark(p *modelPool, blocks []netip.Prefix, holder model.ID) {
	for _, block := range blocks {
		for i, to := m.cells(block); i <= to; i++ {
			p.holder[i] = holder
		}
	}
}

func (m *oracle) childOf(prefix model.ID) int {
	return slices.IndexFunc(m.pools, func(p *modelPool) bool { return p.definition.Parent == prefix })
}

func (m *oracle) resizeOrDelegate(c *model.Claim) {
	p := m.pool(c.ID.Pool())
	switch size := 1 + m.random.IntN(6); {
	case c.Kind == model.KindVIPSet && size > len(c.Blocks):
		grant, err := m.Update(m.Context(), c.Held(), setOf("", size, false))
		if m.expect(p, m.next(p, c.Kind, size-len(c.Blocks)), c.ID, grant.Blocks, err) {
			*c = grant.Claim
		}
	case c.Kind == model.KindVIPSet:
		_, err := m.Update(m.Context(), c.Held(), setOf("", size, false))
		m.ok(err)
		m.free(p, c.Kind, c.Blocks[size:])
		c.Blocks = c.Blocks[:size]
	case c.Kind == model.KindPrefix:
		from, to := m.cells(c.Blocks[0])
		d := ranged(fmt.Sprint("child", m.random.Uint32()), m.span(from, to))
		d.Parent = c.ID
		if at := m.childOf(c.ID); at < 0 {
			child := &modelPool{definition: m.create(d), cursor: -1}
			child.offer(from, to, true)
			m.pools = append(m.pools, child)
		} else if slices.Contains(m.pools[at].offered[:], true) {
			m.refused(m.tryCreate(d), model.ErrOverlap)
		}
	}
}

func (m *oracle) releaseOne(i int) {
	c := m.claims[i]
	if at := m.childOf(c.ID); at >= 0 {
		m.refused(m.Release(m.Context(), c.Held()), model.ErrHasChild)
		child := m.pools[at]
		err := m.DeletePool(m.Context(), child.definition.Name, child.definition.UID)
		if child.holder != [modelSize]model.ID{} {
			m.refused(err, model.ErrStranded)
			return
		}
		m.ok(err)
		m.pools = slices.Delete(m.pools, at, at+1)
	}
	m.ok(m.Release(m.Context(), c.Held()))
	m.free(m.pool(c.ID.Pool()), c.Kind, c.Blocks)
	m.claims = slices.Delete(m.claims, i, i+1)
}

// exclude moves the pool's one exclusion.
func (m *oracle) exclude(p *modelPool) {
	first, last := slices.Index(m.addresses, p.definition.Ranges[0].Range.From()), slices.Index(m.addresses, p.definition.Ranges[0].Range.To())
	from := first + m.random.IntN(last-first+1)
	to := min(from+m.random.IntN(6), last)
	edited := p.definition
	edited.Exclude = rangesOf(m.span(from, to))
	err := m.edit(edited)
	if slices.ContainsFunc(p.holder[from:to+1], func(id model.ID) bool { return !id.IsZero() }) {
		m.refused(err, model.ErrStranded)
		return
	}
	m.ok(err)
	p.offer(first, last, true)
	p.offer(from, to, false)
}

func (m *oracle) compare(p *modelPool) {
	stored, total, used := modelPool{}, 0, 0
	claims, err := m.List(m.Context(), model.Filter{Pool: p.definition.Name})
	m.ok(err)
	for _, c := range claims {
		m.mark(&stored, c.Blocks, c.ID)
		used += int(addrs.SetOfPrefixes(c.Blocks...).Size().Big().Int64())
	}
	if stored.holder != p.holder {
		m.Fatalf("pool %s differs from the model", p.definition.Name)
	}
	for _, offered := range p.offered {
		if offered {
			total++
		}
	}
	m.counts(p.definition.Name, fmt.Sprint(total, used, 0, total-used))
}
