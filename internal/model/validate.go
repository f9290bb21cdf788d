package model

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"time"
)

// CheckStored refuses a record that no release could have written.
func (c *Claim) CheckStored() error {
	if c.ID.IsZero() || c.TouchedAt.IsZero() || c.MadeBy == "" {
		return errors.New("it lacks an id, a time or a maker")
	}
	if (c.TTL == 0) != c.ExpiresAt.IsZero() {
		return errors.New("it has only half of a lease")
	}
	for _, at := range []time.Time{c.CreatedAt, c.TouchedAt, c.ExpiresAt, c.RetainedUntil} {
		// Package time reads some offsets that it refuses to write.
		if _, offset := at.Zone(); max(offset, -offset) >= int(day/time.Second) {
			return errors.New("it has a time in no time zone")
		}
	}
	if (c.IsGroup() && len(c.Nodes) != len(c.Blocks)) || (!c.IsGroup() && len(c.Nodes)+len(c.Staged) > 0) {
		return errors.New("its nodes do not match its addresses")
	}
	if c.MadeBy == MadeByRepair && c.Kind != KindPrefix {
		// What kind it had is not known.
		return cmp.Or(c.check(), checkSingles(c.Kind, c.Blocks, 1))
	}
	return cmp.Or(c.check(), CheckBlocks(c.Kind, c.AllBlocks()))
}

// CheckBlocks refuses addresses that no claim of the kind could hold.
func CheckBlocks(kind Kind, blocks []netip.Prefix) error {
	least, most := 1, 2
	switch kind {
	case KindPrefix:
		if len(blocks) != 1 || !blocks[0].IsValid() || blocks[0] != blocks[0].Masked() {
			return fmt.Errorf("a prefix claim cannot hold %v", blocks)
		}
		return nil
	case KindVIPSet:
		most = MaxEntries
	case KindNodeGroup:
		// While it changes, it may hold its old nodes' addresses and its new ones'.
		least, most = 0, 3*MaxEntries
	default:
	}
	if len(blocks) > most {
		return fmt.Errorf("a %s claim cannot hold %d addresses", kind, len(blocks))
	}
	for i := 1; i < len(blocks); i++ {
		if sameFamily := blocks[i].Addr().Is4() == blocks[0].Addr().Is4(); sameFamily != (most > 2) {
			return fmt.Errorf("a %s claim cannot hold both %s and %s", kind, kind.Format(blocks[0]), kind.Format(blocks[i]))
		}
	}
	return checkSingles(kind, blocks, least)
}

func checkSingles(kind Kind, blocks []netip.Prefix, least int) error {
	if len(blocks) < least {
		return fmt.Errorf("a %s claim cannot hold %d addresses", kind, len(blocks))
	}
	seen := map[netip.Prefix]bool{}
	for _, block := range blocks {
		if !block.IsSingleIP() {
			return fmt.Errorf("a %s claim cannot hold %s", kind, block)
		}
		if seen[block] {
			return fmt.Errorf("a %s claim cannot hold both %s and %[2]s", kind, block.Addr())
		}
		seen[block] = true
	}
	return nil
}
