package ipam

import (
	"cmp"
	"net/netip"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// errOnlySeized says that a pool has room only among addresses whose machines may still run. It never leaves this package.
var errOnlySeized = model.Errorf(model.ErrNoIPs, "Only addresses that were taken from their holders are free.")

// growth is what a claim is to have.
type growth struct {
	families            []addrs.Family
	count, prefixLength int
	sparesSeized        bool
	avoid               addrs.Set
}

// grow picks and holds what a claim lacks, within its owner's quotas, which now count it as before.
func grow(tx *ledger.Tx, claim *model.Claim, g growth, before model.Share) error {
	if claim.Kind != model.KindPrefix {
		// An owner past its quota is told that, and not that the pool is full.
		if err := tx.CheckQuotas(before, model.Share{Owner: claim.Owner, Addresses: addrs.CountOf(uint64(g.count))}); err != nil {
			return err
		}
	}
	for len(claim.Blocks) < g.count {
		picked, err := pick(tx, claim, g)
		if err != nil {
			return err
		}
		claim.Blocks = append(claim.Blocks, picked...)
	}
	return tx.CheckQuotas(before, claim.Share())
}

// pick holds and returns the claim's next blocks.
func pick(tx *ledger.Tx, claim *model.Claim, g growth) ([]netip.Prefix, error) {
	have := len(claim.Blocks)
	p, n := ledger.Pick{Spec: &claim.Spec, Family: g.families[0], SpareSeized: g.sparesSeized}, need{singles: g.count - have}
	switch {
	case claim.Kind == model.KindPrefix:
		n = need{prefixLength: g.prefixLength}
	case claim.Kind != model.KindVIPSet:
		p.Family, n.singles = g.families[have], 1
	case claim.Contiguous && have > 0:
		picked, err := tx.PickNext(claim, n.singles)
		if err != nil || picked != nil {
			return picked, cmp.Or(err, tx.Hold(claim, picked))
		}
		return nil, model.Errorf(model.ErrNoIPs, "The contiguous set cannot grow in place: the %d addresses after %s are not all free in pool %q. It was left as it is.",
			n.singles, claim.Blocks[have-1].Addr(), tx.Pool().Name).At("size").Advise(model.GrowElsewhere)
	}
	if len(g.avoid) > 0 {
		narrowed := claim.Spec
		if narrowed.Within = tx.Pool().Allowed(p.Spec, p.Family).Minus(g.avoid).Ranges(); len(narrowed.Within) == 0 {
			return nil, shortageIn(&tx.View, p.Spec, p.Family, n)
		}
		p.Spec = &narrowed
	}
	picked, err := find(tx, p, n)
	switch {
	case err != nil:
		return nil, err
	case claim.Kind == model.KindPrefix:
		return picked, tx.Hold(claim, picked)
	}
	return picked, tx.HoldPicked(claim, picked)
}

// find returns what is needed, or why the pool lacks it.
func find(tx *ledger.Tx, p ledger.Pick, n need) (picked []netip.Prefix, err error) {
	if n.prefixLength != 0 {
		picked, err = tx.PickPrefix(p, n.prefixLength)
	} else {
		picked, err = tx.PickAddresses(p, n.singles)
	}
	switch {
	case picked != nil || err != nil:
		return picked, err
	case !p.SpareSeized:
		return nil, shortageIn(&tx.View, p.Spec, p.Family, n)
	}
	p.SpareSeized = false
	_, err = find(tx, p, n)
	return nil, cmp.Or[error](err, errOnlySeized)
}
