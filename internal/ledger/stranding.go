package ledger

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

// checkHeadless refuses to start an empty head over claims that have lost theirs. Those have
// lost their definition too, so a catalog that misses none spares the read.
func (tx *PoolTx) checkHeadless() error {
	if tx.headVersion != 0 || (tx.definitions.version != 0 && !tx.definitions.isShort()) {
		return nil
	}
	entries, err := tx.fetch(store.Query{Trees: []string{tx.book.keys.claims()}})
	if len(entries) > 0 && !tx.reads.moved {
		return damaged(tx.book.keys.head(), errors.New("it is missing, though the pool has claims"), model.Repair)
	}
	return err
}

// checkNotStranding refuses to leave a held address outside the pool. A nil pool offers nothing.
func (tx *PoolTx) checkNotStranding(pool *model.Pool) error {
	const named = 5
	offer, action := &model.Pool{}, "Destroying"
	if pool != nil {
		offer, action = pool, "This change to"
	}
	// A retained claim that the pool no longer offers is never given again, and lapses.
	retained, err := tx.retainedUntil()
	if err != nil {
		return err
	}
	var stranded []occupancy.Run
	for _, outside := range (addrs.Set{addrs.IPv4.Space(), addrs.IPv6.Space()}).Minus(offer.Singles()) {
		err := tx.taken.Held(outside, func(run occupancy.Run) bool {
			isNamed := slices.ContainsFunc(stranded, func(r occupancy.Run) bool { return r.Holder == run.Holder })
			if _, isRetained := retained[model.NewID(tx.book.name, run.Holder)]; !isRetained && !isNamed && (!run.IsPrefix || !offer.Offered().Covers(run.Range)) {
				if !run.IsPrefix {
					run.Range = addrs.Overlap(run.Range, outside)
				}
				stranded = append(stranded, run)
			}
			return len(stranded) <= named
		})
		if err != nil {
			return err
		}
	}
	if len(stranded) == 0 {
		return nil
	}
	var holders string
	for _, run := range stranded[:min(len(stranded), named)] {
		holder, err := tx.holder(run)
		if err != nil {
			return err
		}
		holder = holder.MemberAt(addrs.Host(run.Range.From()))
		holders += fmt.Sprintf("  %s: %s\n", formatRun(run.Range, run.IsPrefix), holder.Describe())
	}
	if len(stranded) > named {
		holders += "  and more\n"
	}
	return model.Errorf(model.ErrStranded, "%s pool %q would strand addresses that are held:\n%s",
		action, tx.book.name, strings.TrimSuffix(holders, "\n")).Advise(model.ReleaseStranded, tx.book.name)
}

func formatRun(r netipx.IPRange, isPrefix bool) string {
	return addrs.Entry{Range: r, IsCIDR: isPrefix}.String()
}
