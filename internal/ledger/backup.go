package ledger

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/netip"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
)

const (
	maxExportLine = 1 << 20
	maxBlankLines = 1000
	// maxRests is far more freed ranges than a pool keeps.
	maxRests = 8 * model.MaxClaims
)

// Backup is an export that has been read and found whole and consistent.
type Backup struct {
	model.Totals
	// TakenAt is zero in format 1.
	TakenAt time.Time
	pools   []*backedUpPool
}

type backedUpPool struct {
	*model.Pool
	cursors [2]netip.Addr
	cooling []occupancy.Run
	claims  []*model.Claim
	// events holds the lines of the history, which take less room than decoded events.
	events       [][]byte
	epoch        uint64
	historySince time.Time
	content      hash.Hash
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
	for number, blanks := 1, 0; lines.Scan(); number++ {
		text := bytes.TrimSpace(lines.Bytes())
		if blanks++; len(text) > 0 {
			blanks = 0
		} else if blanks <= maxBlankLines {
			continue
		} else {
			return nil, model.Invalid("", "Line %d ends more than %d empty lines in a row, which no export has. Nothing was imported.", number, maxBlankLines)
		}
		var line exportLine
		err := json.Unmarshal(text, &line)
		switch {
		case !started && line.Format > storedFormat:
			return nil, model.Errorf(model.ErrNewerFormat, "The export is in format %d, and this release reads up to format %d.\nUpgrade the ipam command.", line.Format, storedFormat)
		case !started && (err != nil || line.Format < 1):
			return nil, model.Invalid("", "This is not an export: its first line is wrong.").Advise(model.GiveExport)
		case !started:
			b.TakenAt = line.TakenAt
		case line.Pool != nil && len(line.Pool.Features) > 0:
			return nil, checkFeatures(line.Pool.Name, line.Pool.Features)
		case ended:
			err = errors.New("it follows the end")
		case err == nil:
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
		line.Pool.Unknown = line.Unknown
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
		b.pools = append(b.pools, &backedUpPool{
			Pool: pool, cursors: line.Pool.Cursors, epoch: line.Pool.Epoch, historySince: line.Pool.HistorySince, content: sha256.New(),
		})
	case len(b.pools) == 0:
		return errors.New("it comes before any pool")
	case line.Claim != nil:
		b.Claims++
		line.Claim.Unknown = line.Unknown
		if err := b.pools[len(b.pools)-1].addClaim(line.Claim); err != nil {
			return err
		}
	case len(b.pools[len(b.pools)-1].events) > 2*model.MaxEvents || len(b.pools[len(b.pools)-1].cooling) > maxRests:
		return errors.New("the pool has more events or freed ranges than any pool keeps")
	case line.Event != nil && line.Event.Action != "" && line.Event.At.Unix() > 0 && !slices.Contains(line.Event.Blocks, netip.Prefix{}):
		pool := b.pools[len(b.pools)-1]
		event, err := json.Marshal(line.Event)
		if pool.events = append(pool.events, event); err != nil {
			return err
		}
	case line.Cooling != nil && line.Cooling.Range.Range.IsValid() && line.Cooling.FreedAt.Unix() > 0:
		pool := b.pools[len(b.pools)-1]
		pool.cooling = append(pool.cooling, occupancy.Freed(line.Cooling.Range.Range, line.Cooling.FreedAt).
			Resting(time.Duration(line.Cooling.Rest), time.Duration(line.Cooling.Reserved)))
	default:
		return errors.New("it is neither a pool, a claim, an event nor a freed range")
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
		if !c.IsRetained() && !p.Offers(c.Kind, block) {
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
		if claim.IsFoundByName() {
			name := ledgerKeys("").commandName(&claim.Spec)
			if names[name] {
				return fmt.Errorf("the %s shares its name with another", claim.Describe())
			}
			names[name] = true
		}
		runs = append(runs, runsOf(claim, claim.AllBlocks())...)
	}
	for before, after := range overlapsAmong(runs) {
		return fmt.Errorf("two claims of pool %q hold %s", p.Name, addrs.FormatRange(addrs.Overlap(before.Range, after.Range)))
	}
	return nil
}
