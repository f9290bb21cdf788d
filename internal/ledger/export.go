package ledger

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// exportLine is one line of an export, with one of its fields set. The first line has
// Format; then each Pool is followed by its Cooling ranges, its Claims and its Events; the last has End.
type exportLine struct {
	Format  int           `json:"ipam_export,omitzero"`
	TakenAt time.Time     `json:"taken_at,omitzero"`
	Pool    *exportedPool `json:"pool,omitzero"`
	Cooling *exportedRest `json:"cooling,omitzero"`
	Claim   *model.Claim  `json:"claim,omitzero"`
	Event   *model.Event  `json:"event,omitzero"`
	// Unknown holds what a later release stored in the pool or the claim.
	Unknown model.Unknown `json:"unknown,omitzero"`
	End     *model.Totals `json:"end,omitzero"`
}

type exportedPool struct {
	model.Definition
	Cursors      [2]netip.Addr `json:"cursors"`
	Epoch        uint64        `json:"epoch,omitzero"`
	HistorySince time.Time     `json:"history_since,omitzero"`
}

type exportedRest struct {
	Range    addrs.Entry    `json:"range"`
	FreedAt  time.Time      `json:"freed_at"`
	Rest     model.Duration `json:"rest,omitzero"`
	Reserved model.Duration `json:"reserved,omitzero"`
}

func appendLine(b *bytes.Buffer, line exportLine) {
	b.Write(encode(line))
	b.WriteByte('\n')
}

// Export writes every pool and claim as lines of JSON. Each pool is taken at one moment, and
// writers are not held up. progress, if set, is called for each claim.
func (l *Ledger) Export(ctx context.Context, w io.Writer, progress func()) (model.Totals, error) {
	c, err := l.WholeCatalog(ctx)
	if err == nil {
		err = l.checkExists(c)
	}
	if err != nil {
		return model.Totals{}, err
	}
	var (
		totals model.Totals
		text   bytes.Buffer
	)
	appendLine(&text, exportLine{Format: storedFormat, TakenAt: l.Clock().Store})
	prefixes := map[model.ID]bool{{}: true}
	for _, listed := range c.ParentsFirst() {
		section, err := l.exportPool(ctx, listed.Name, progress)
		if errors.Is(err, model.ErrPoolNotFound) {
			continue
		} else if err != nil {
			return model.Totals{}, err
		}
		if !prefixes[section.pool.Parent] {
			if section.pool.UID != listed.UID {
				continue // made during the export, in a prefix that was claimed after its pool was read
			}
			return model.Totals{}, damaged(l.keys.pool(listed.Name), errors.New("its parent claim is missing"), model.Check)
		}
		for _, id := range section.prefixes {
			prefixes[id] = true
		}
		totals.Pools++
		totals.Claims += section.count
		text.Write(section.opening.Bytes())
		if _, err := io.Copy(w, io.MultiReader(&text, &section.claims)); err != nil {
			return model.Totals{}, err
		}
		if err := l.exportHistory(ctx, w, listed.Name, section.history); err != nil {
			return model.Totals{}, err
		}
	}
	appendLine(&text, exportLine{End: &totals})
	_, err = text.WriteTo(w)
	return totals, err
}

// exportSection is one pool's part of an export. It is written only once it is whole.
type exportSection struct {
	pool            *model.Pool
	opening, claims bytes.Buffer
	count           int
	prefixes        []model.ID
	history         historyIndex
}

func (l *Ledger) exportPool(ctx context.Context, name string, progress func()) (*exportSection, error) {
	section := &exportSection{}
	pool, err := l.Scan(ctx, name, func(int) { *section = exportSection{} }, func(c *model.Claim) {
		// An import finds the children of a prefix from the pools that it is given.
		c.Children = nil
		appendLine(&section.claims, exportLine{Claim: c, Unknown: c.Unknown})
		if section.count++; c.Kind == model.KindPrefix {
			section.prefixes = append(section.prefixes, c.ID)
		}
		if progress != nil {
			progress()
		}
	})
	if err != nil {
		return nil, err
	}
	section.pool = pool
	// Cursors rests and the history may be a moment younger.
	return section, l.book(name).inspect(ctx, nil, func(v *View) error {
		section.opening.Reset()
		section.history = v.head.History
		appendLine(&section.opening, exportLine{Unknown: pool.Unknown, Pool: &exportedPool{
			Definition: pool.Definition, Cursors: v.head.Cursors, Epoch: v.head.Epoch, HistorySince: v.head.History.since(v.clock.Store),
		}})
		runs, err := v.freed(pool.Offered())
		for _, run := range runs {
			appendLine(&section.opening, exportLine{Cooling: &exportedRest{
				Range: addrs.Entry{Range: run.Range}, FreedAt: run.FreedAt(), Rest: model.Duration(run.Rest()), Reserved: model.Duration(run.Reserved()),
			}})
		}
		return err
	})
}

// exportHistory holds one segment at a time.
func (l *Ledger) exportHistory(ctx context.Context, w io.Writer, pool string, x historyIndex) error {
	for _, s := range x.Segments {
		entries, err := l.read(ctx, store.Query{Trees: []string{l.keys.ledger(pool).segment(s)}})
		damage := model.PartialError{}
		events := l.keys.eventsIn(entries, &model.HistoryFilter{}, damage)
		if err := cmp.Or(err, damage[pool]); err != nil {
			return err
		}
		sortEvents(events)
		var text bytes.Buffer
		for i := range events {
			events[i].Pool, events[i].Revision = "", 0
			appendLine(&text, exportLine{Event: &events[i]})
		}
		if _, err := text.WriteTo(w); err != nil {
			return err
		}
	}
	return nil
}
