package ledger

import (
	"cmp"
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/store"
)

// What each owner holds is counted only if a quota limits that. The counts lie in 16 keys, so
// that a claim writes a small one, and one transaction can write them all when the quotas change.

func (k ledgerKeys) quotaCounts(owner string) string {
	return fmt.Sprintf("%s%x", k.quotas(), crc32.ChecksumIEEE([]byte(owner))%16)
}

type storedCounts struct {
	stamp
	// Owners is keyed by their hashes.
	Owners map[string]addrs.Count `json:"owners"`
}

func isCountedSingly(quotas []model.Quota, owner string) bool {
	return slices.ContainsFunc(quotas, func(q model.Quota) bool { return q.Each != nil && q.Owners.Matches(owner) })
}

func (v *View) ownerCounts(owner string) (map[string]addrs.Count, error) {
	entry, exists, err := v.get(v.book.keys.quotaCounts(owner))
	if !exists {
		return map[string]addrs.Count{}, err
	}
	stored, _, err := decode[storedCounts](entry, model.Repair)
	if stored.Owners == nil {
		stored.Owners = map[string]addrs.Count{}
	}
	return stored.Owners, err
}

// knownQuotaCounts returns the keys of counts that the next transaction need not read.
func (tx *Tx) knownQuotaCounts() store.Entries {
	if tx.pool == nil || len(tx.pool.Quotas) == 0 {
		return nil
	}
	known, tree := store.Entries{}, tx.book.keys.quotas()
	maps.Copy(known, tx.quotaCounts)
	for key, entry := range tx.reads.values {
		if strings.HasPrefix(key, tree) {
			known[key] = entry
		}
	}
	for _, op := range tx.writes {
		if strings.HasPrefix(op.Key, tree) {
			known[op.Key] = store.Entry{Key: op.Key, Value: op.Value, Version: 1}
		}
	}
	return known
}

// moved returns a count after a claim's share, as far as it is among the counted, went from one to the other.
func moved(count addrs.Count, from, to model.Share, isCounted func(owner string) bool) addrs.Count {
	if to.Owner != "" && isCounted(to.Owner) {
		count = count.Add(to.Addresses)
	}
	switch {
	case from.Owner == "" || !isCounted(from.Owner):
		return count
	case count.Less(from.Addresses):
		return addrs.Count{}
	}
	return count.Sub(from.Addresses)
}

func only(owner string) func(string) bool { return func(other string) bool { return other == owner } }

// CheckQuotas refuses to let a claim's share go from one to the other, if that takes a count
// further past its limit. It comes before the Add or Put.
func (tx *Tx) CheckQuotas(from, to model.Share) error {
	for _, q := range tx.pool.Quotas {
		if !q.Owners.Matches(to.Owner) {
			continue
		}
		refusal := func(who string, used, next, limit addrs.Count, scope string) error {
			if !limit.Less(next) || !used.Less(next) {
				return nil
			}
			return model.Errorf(model.ErrQuota, "In pool %q, the quota for owners %q is %s addresses %s, and there are no ips available under it: %s %s, and this asks for %s more.",
				tx.book.name, q.Owners, limit, scope, who, used, next.Sub(used)).Advise(model.RaiseQuota, tx.book.name)
		}
		if q.Each != nil {
			counts, err := tx.ownerCounts(to.Owner)
			used := counts[hashed(to.Owner)]
			if err := cmp.Or(err, refusal(fmt.Sprintf("%q holds", to.Owner), used, moved(used, from, to, only(to.Owner)), *q.Each, "each")); err != nil {
				return err
			}
		}
		if used := tx.head.Totals[q.Owners]; q.Total != nil {
			if err := refusal("they hold", used, moved(used, from, to, q.Owners.Matches), *q.Total, "in total"); err != nil {
				return err
			}
		}
	}
	return nil
}

func (tx *Tx) countQuotas(from, to model.Share) error {
	if from == to || tx.pool == nil || len(tx.pool.Quotas) == 0 {
		return nil
	}
	totals := map[model.Pattern]addrs.Count{}
	for _, q := range tx.pool.Quotas {
		totals[q.Owners] = moved(tx.head.Totals[q.Owners], from, to, q.Owners.Matches)
	}
	tx.head.Totals = totals
	for _, owner := range slices.Compact([]string{from.Owner, to.Owner}) {
		if owner == "" || !isCountedSingly(tx.pool.Quotas, owner) {
			continue
		}
		counts, err := tx.ownerCounts(owner)
		if err != nil {
			return err
		}
		hash := hashed(owner)
		if counts[hash] = moved(counts[hash], from, to, only(owner)); counts[hash].IsZero() {
			delete(counts, hash)
		}
		tx.write(store.Op{Verb: store.Put, Key: tx.book.keys.quotaCounts(owner), Value: encode(storedCounts{currentStamp, counts})})
	}
	return nil
}

// tally derives the totals and the keys of counts from what each owner holds.
func (k ledgerKeys) tally(quotas []model.Quota, held map[string]addrs.Count) (totals map[model.Pattern]addrs.Count, keys map[string][]byte) {
	for _, q := range quotas {
		var total addrs.Count
		for owner, count := range held {
			total = moved(total, model.Share{}, model.Share{Owner: owner, Addresses: count}, q.Owners.Matches)
		}
		if totals == nil {
			totals = map[model.Pattern]addrs.Count{}
		}
		totals[q.Owners] = total
	}
	byKey := map[string]map[string]addrs.Count{}
	for owner, count := range held {
		if key := k.quotaCounts(owner); !count.IsZero() && isCountedSingly(quotas, owner) {
			if byKey[key] == nil {
				byKey[key] = map[string]addrs.Count{}
			}
			byKey[key][hashed(owner)] = count
		}
	}
	keys = map[string][]byte{}
	for key, counts := range byKey {
		keys[key] = encode(storedCounts{currentStamp, counts})
	}
	return totals, keys
}

// recount scans the claims, if the new quotas count other owners than the old ones did.
func (tx *Tx) recount(ctx context.Context, old, quotas []model.Quota) error {
	if slices.EqualFunc(old, quotas, func(a, b model.Quota) bool { return a.Owners == b.Owners && (a.Each == nil) == (b.Each == nil) }) {
		return nil
	}
	keys, held := tx.book.keys, map[string]addrs.Count{}
	if tx.head.Claims > 0 && len(quotas) > 0 {
		// A write during the scan fails the transaction.
		err := tx.book.scanClaims(ctx, func(claim *model.Claim) { held[claim.Owner] = held[claim.Owner].Add(claim.Size()) })
		if err != nil {
			return err
		}
	}
	totals, counts := keys.tally(quotas, held)
	tx.head.Totals = totals
	tx.write(store.Op{Verb: store.DeleteTree, Key: keys.quotas()})
	for key, value := range counts {
		tx.write(store.Op{Verb: store.Put, Key: key, Value: value})
	}
	return nil
}
