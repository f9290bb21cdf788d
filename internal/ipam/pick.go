package ipam

import (
	"net/netip"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/ledger"
	"terraform-provider-ipam/internal/model"
)

// grow picks and holds what a claim lacks to have count blocks of the given families.
func grow(tx *ledger.Tx, claim *model.Claim, r *model.Request, families []addrs.Family, count int) error {
	for len(claim.Blocks) < count {
		picked, err := pick(tx, claim, r, families, count)
		if err != nil {
			return err
		}
		claim.Blocks = append(claim.Blocks, picked...)
		if err := tx.Hold(claim, picked); err != nil {
			return err
		}
	}
	return nil
}

// pick returns the claim's next blocks, or why there are none.
func pick(tx *ledger.Tx, claim *model.Claim, r *model.Request, families []addrs.Family, count int) ([]netip.Prefix, error) {
	have := len(claim.Blocks)
	family, n := families[0], count-have
	switch {
	case claim.Kind == model.KindPrefix:
		if prefix, err := tx.PickPrefix(&claim.Spec, family, r.PrefixLength); err != nil || prefix.IsValid() {
			return []netip.Prefix{prefix}, err
		}
		return nil, shortageIn(&tx.View, &claim.Spec, family, need{prefixLength: r.PrefixLength})
	case claim.Kind != model.KindVIPSet:
		family, n = families[have], 1
	case claim.Contiguous && have > 0:
		if picked, err := tx.PickNext(claim, n); err != nil || picked != nil {
			return picked, err
		}
		return nil, model.Errorf(model.ErrNoIPs, "The contiguous set cannot grow in place: the %d addresses after %s are not all free in pool %q. It was left as it is.",
			n, claim.Blocks[have-1].Addr(), tx.Pool().Name).At("size").Advise(model.GrowElsewhere)
	}
	if picked, err := tx.PickAddresses(&claim.Spec, family, n); err != nil || picked != nil {
		return picked, err
	}
	return nil, shortageIn(&tx.View, &claim.Spec, family, need{singles: n})
}
