package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/netip"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

const maxExportLine = 1 << 20

// Backup is an export that has been read and found whole and consistent.
type Backup struct {
	model.Totals
	pools []*backedUpPool
}

type backedUpPool struct {
	*model.Pool
	cursors [2]netip.Addr
	cooling []occupancy.Run
	claims  []*model.Claim
	content hash.Hash
}

// digest tells this pool's import from any other data of the same name.
func (p *backedUpPool) digest() string { return hex.EncodeToString(p.content.Sum(nil)[:16]) }

// ReadBackup reads what Export wrote, and refuses anything that is cut short or contradicts itself.
func ReadBackup(r io.Reader) (*Backup, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxExportLine)
	var (
		b              Backup
		started, ended bool
	)
	for number := 1; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if len(text) == 0 {
			continue
		}
		var line exportLine
		err := decodeStrictly(text, &line)
		switch {
		case !started && line.Format > storedFormat:
			return nil, model.Errorf(model.ErrNewerFormat, "The export is in format %d, and this release reads up to format %d.\nUpgrade the ipam command.", line.Format, storedFormat)
		case !started && (err != nil || line.Format != storedFormat):
			return nil, model.Invalid("", "This is not an export: its first line is wrong.").Advise(model.GiveExport)
		case ended:
			err = errors.New("it follows the end")
		case err == nil && started:
			ended, err = line.End != nil, b.add(&line, text)
		}
		if err != nil {
			return nil, model.Invalid("", "Line %d of the export cannot be used: %s. Nothing was imported.", number, model.SentenceOf(err))
		}
		started = true
	}
	if err := lines.Err(); err != nil {
		return nil, model.Invalid("", "The export cannot be read: %v. Nothing was imported.", err)
	}
	if !ended {
		return nil, model.Invalid("", "The export is cut short: it has no end line. Nothing was imported.")
	}
	if err := b.check(); err != nil {
		return nil, model.Invalid("", "The export contradicts itself: %s. Nothing was imported.", model.SentenceOf(err))
	}
	return &b, nil
}

func (b *Backup) add(line *exportLine, text []byte) error {
	switch {
	case line.End != nil:
		if *line.End != b.Totals {
			return fmt.Errorf("it counts %d pools and %d claims, and the file has %d and %d", line.End.Pools, line.End.Claims, b.Pools, b.Claims)
		}
		return nil
	case line.Pool != nil:
		pool, err := storedDefinition(line.Pool.Definition)
		if b.Pools++; err != nil {
			return err
		}
		if b.Pools > model.MaxPools {
			return fmt.Errorf("a store holds at most %d pools", model.MaxPools)
		}
		for i, cursor := range line.Pool.Cursors {
			if cursor.IsValid() && !addrs.Families[i].Space().Contains(cursor) {
				return fmt.Errorf("the cursor %s is of the wrong family", cursor)
			}
		}
		b.pools = append(b.pools, &backedUpPool{Pool: pool, cursors: line.Pool.Cursors, content: sha256.New()})
	case len(b.pools) == 0:
		return errors.New("it comes before any pool")
	case line.Claim != nil:
		b.Claims++
		if err := b.pools[len(b.pools)-1].addClaim(line.Claim); err != nil {
			return err
		}
	case line.Cooling != nil && line.Cooling.Range.Range.IsValid() && line.Cooling.FreedAt.Unix() > 0:
		pool := b.pools[len(b.pools)-1]
		pool.cooling = append(pool.cooling, occupancy.Freed(line.Cooling.Range.Range, line.Cooling.FreedAt))
	default:
		return errors.New("it is neither a pool, a claim nor a cooling range")
	}
	b.pools[len(b.pools)-1].content.Write(text)
	return nil
}

func (p *backedUpPool) addClaim(c *model.Claim) error {
	switch err := c.CheckStored(); {
	case err != nil:
		return err
	case c.ID.Pool() != p.Name:
		return fmt.Errorf("claim %s stands under pool %q", c.ID, p.Name)
	case len(p.claims) >= model.MaxClaims:
		return fmt.Errorf("a pool holds at most %d claims", model.MaxClaims)
	}
	for _, block := range c.Blocks {
		if !p.Offers(c.Kind, block) {
			return fmt.Errorf("in pool %q, %s %s", p.Name, c.Kind.Format(block), p.WhyNotOffered(block))
		}
	}
	c.Children = nil
	p.claims = append(p.claims, c)
	return nil
}

// check looks across lines, and gives each prefix its children.
func (b *Backup) check() error {
	c := model.NewCatalog(nil)
	prefixes := map[model.ID]*model.Claim{}
	for _, p := range b.pools {
		if c.Pool(p.Name) != nil {
			return fmt.Errorf("it has pool %q twice", p.Name)
		}
		if !p.Parent.IsZero() {
			prefix := prefixes[p.Parent]
			if prefix == nil || prefix.Blocks[0] != p.ParentCIDR || p.CheckInsideParent() != nil ||
				c.Pool(p.Parent.Pool()).AddressSpace != p.AddressSpace {
				return fmt.Errorf("pool %q does not lie in its parent, claim %s", p.Name, p.Parent)
			}
			prefix.Children = append(prefix.Children, p.Name)
			slices.Sort(prefix.Children)
		}
		if err := cmp.Or(c.CheckOverlap(p.Pool), p.checkDisjoint()); err != nil {
			return err
		}
		c = c.With(p.Name, p.Pool)
		for _, claim := range p.claims {
			if claim.Kind == model.KindPrefix {
				prefixes[claim.ID] = claim
			}
		}
	}
	return nil
}

func (p *backedUpPool) checkDisjoint() error {
	slices.SortFunc(p.claims, func(a, b *model.Claim) int { return cmp.Or(len(b.Blocks)-len(a.Blocks), model.CompareAddresses(a, b)) })
	var runs []occupancy.Run
	serials, names := map[model.Serial]bool{}, map[string]bool{}
	for _, claim := range p.claims {
		if serials[claim.ID.Serial()] {
			return fmt.Errorf("it has claim %s twice", claim.ID)
		}
		serials[claim.ID.Serial()] = true
		if claim.MadeBy == model.MadeByCommand {
			name := ledgerKeys("").commandName(&claim.Spec)
			if names[name] {
				return fmt.Errorf("the %s shares its name with another", claim.Describe())
			}
			names[name] = true
		}
		runs = append(runs, runsOf(claim, claim.Blocks)...)
	}
	for before, after := range overlapsAmong(runs) {
		return fmt.Errorf("two claims of pool %q hold %s", p.Name, addrs.FormatRange(addrs.Overlap(before.Range, after.Range)))
	}
	return nil
}
