package ledger

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/netip"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
)

// exportLine is one line of an export, with one of its fields set. The first line has
// Format; then each Pool is followed by its Cooling ranges and its Claims; the last has End.
type exportLine struct {
	Format  int           `json:"ipam_export,omitzero"`
	Pool    *exportedPool `json:"pool,omitzero"`
	Cooling *exportedRest `json:"cooling,omitzero"`
	Claim   *model.Claim  `json:"claim,omitzero"`
	End     *model.Totals `json:"end,omitzero"`
}

type exportedPool struct {
	model.Definition
	Cursors [2]netip.Addr `json:"cursors"`
}

type exportedRest struct {
	Range   addrs.Entry `json:"range"`
	FreedAt time.Time   `json:"freed_at"`
}

func appendLine(b *bytes.Buffer, line exportLine) {
	b.Write(encode(line))
	b.WriteByte('\n')
}

// Export writes every pool and claim as lines of JSON. Each pool is taken at one moment, and
// writers are not held up. progress, if set, is called for each claim.
func (l *Ledger) Export(ctx context.Context, w io.Writer, progress func()) (model.Totals, error) {
	c, err := l.WholeCatalog(ctx)
	if err != nil {
		return model.Totals{}, err
	}
	var (
		totals model.Totals
		text   bytes.Buffer
	)
	appendLine(&text, exportLine{Format: storedFormat})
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
}

func (l *Ledger) exportPool(ctx context.Context, name string, progress func()) (*exportSection, error) {
	section := &exportSection{}
	pool, err := l.Scan(ctx, name, func(int) { *section = exportSection{} }, func(c *model.Claim) {
		// An import finds the children of a prefix from the pools that it is given.
		c.Children = nil
		appendLine(&section.claims, exportLine{Claim: c})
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
	// Cursors and cooling ranges only order the picks, so they may be a moment younger.
	return section, l.book(name).inspect(ctx, nil, func(v *View) error {
		section.opening.Reset()
		appendLine(&section.opening, exportLine{Pool: &exportedPool{Definition: pool.Definition, Cursors: v.head.Cursors}})
		runs, err := v.taken.FreedAfter(pool.Offered(), v.restedSince(max(v.reuseDelay(), prefixRest)))
		for _, run := range runs {
			appendLine(&section.opening, exportLine{Cooling: &exportedRest{Range: addrs.Entry{Range: run.Range}, FreedAt: run.FreedAt()}})
		}
		return err
	})
}
