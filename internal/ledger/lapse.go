package ledger

import (
	"cmp"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// retainedUntil returns when each retained claim lapses, in Unix seconds.
func (v *View) retainedUntil() (map[model.ID]int64, error) {
	if v.head.NextLapse == 0 {
		return nil, nil
	}
	tree := v.book.keys.retained()
	entries, err := v.fetch(store.Query{Trees: []string{tree}})
	times := map[model.ID]int64{}
	for key, entry := range entries {
		serial, ok := model.ParseSerial(strings.TrimPrefix(key, tree))
		if until, err := strconv.ParseInt(string(entry.Value), 10, 64); ok && err == nil {
			times[model.NewID(v.book.name, serial)] = until
		}
	}
	return times, err
}

// dropLapsed frees the retained claims whose time is up, as far as the transaction has room.
// Every writer does it first, so they need no collecting.
func (tx *Tx) dropLapsed() error {
	const atOnce = 16
	now := tx.clock.Earlier()
	if tx.head.NextLapse == 0 || tx.head.NextLapse >= now.Unix() || tx.head.Recovery != nil {
		return nil
	}
	times, err := tx.retainedUntil()
	if err != nil {
		return err
	}
	tx.edits++
	tx.head.NextLapse = 0
	var lapsed []model.ID
	for id, until := range times {
		if until < now.Unix() && (tx.op == nil || len(lapsed) < atOnce) {
			lapsed = append(lapsed, id)
		} else {
			tx.head.NextLapse = min(until, cmp.Or(tx.head.NextLapse, until))
		}
	}
	err = tx.Prefetch(lapsed)
	for i := 0; err == nil && i < len(lapsed); i++ {
		if !tx.HasRoom() {
			tx.head.NextLapse = now.Unix() - 1
			break
		}
		err = tx.drop(lapsed[i], now)
	}
	return err
}

func (tx *Tx) drop(id model.ID, now time.Time) error {
	claim, err := tx.Claim(id)
	if err != nil || claim == nil || !claim.HasLapsed(now) {
		// The record is the truth. One that cannot be read stays held, and holds up nobody.
		return model.PartialError{}.Absorb(tx.book.name, err)
	}
	f := freeing{id: id, within: addrs.SetOfPrefixes(claim.AllBlocks()...), rest: model.RestAfter(claim.Kind), at: claim.RetainedUntil}
	if err := tx.free(f); err != nil {
		return err
	}
	if tx.op == nil || len(tx.op.unfreed) == 0 {
		return tx.Delete(claim, model.EventReleased)
	}
	// It is too scattered for one transaction, so the record shrinks to what is left.
	return tx.Put(claim, claim.Keeping(func(block netip.Prefix) bool { return tx.op.unfreed[0].within.Covers(addrs.One(block.Addr())) }))
}
