package ipam

import (
	"context"
	"net/netip"

	"go4.org/netipx"
)

// Finding is what the store says about a claim that a holder remembers.
type Finding struct {
	Status Status
	// Grant is set unless the claim is lost or taken.
	Grant Grant
	// Version is set for a claim that its holder can release unread: see Held.Version.
	Version Version
	// Trouble explains a lost or taken claim.
	Trouble *Error
}

// Refresh looks a claim up and writes nothing. It never reports other addresses in place
// of the remembered ones: a claim that lacks any of them is lost or taken.
func (s *Service) Refresh(ctx context.Context, held Held) (finding Finding, err error) {
	if err := held.check(); err != nil {
		return Finding{}, err
	}
	var pool *Pool
	l := s.ledger(held.ID.pool)
	err = l.inspect(ctx, []string{l.keys.claim(held.ID.serial)}, func(v *view) (err error) {
		pool = v.pool
		finding, err = v.find(held)
		return err
	})
	if err != nil || finding.Status != StatusLost {
		return finding, err
	}
	trouble, err := s.takenElsewhere(ctx, held, pool)
	if trouble != nil {
		finding = Finding{Status: StatusTaken, Trouble: trouble}
	}
	return finding, err
}

func (v *view) find(held Held) (Finding, error) {
	if err := v.head.checkOpen(v.ledger.name); err != nil {
		return Finding{}, err
	}
	stored, err := v.claim(held.ID.serial)
	switch {
	case err != nil:
		return Finding{}, err
	case stored != nil && stored.Owner != held.Owner:
		return Finding{Status: StatusTaken, Trouble: handedOver(stored)}, nil
	case stored != nil && v.pool != nil && startsWith(stored.Blocks, held.Blocks):
		finding := Finding{Status: stored.Status(v.now), Grant: Grant{Claim: *stored, Pool: v.pool}}
		if stored.MadeBy == MadeByTerraform && len(stored.Children) == 0 {
			finding.Version = v.reads.values[v.ledger.keys.claim(held.ID.serial)].Version
		}
		return finding, nil
	}
	block, rival, err := v.firstRival(held.Blocks, held.ID)
	if rival != nil {
		return Finding{Status: StatusTaken, Trouble: takenBy(held.Kind.Format(block), rival)}, nil
	}
	const next = "The next apply claims the same addresses again, if the pool still offers them."
	addresses := listed(held.claim().Addresses(), ", ")
	trouble := fail(ErrClaimNotFound, "Claim %s no longer holds %s in %s, so others could take it.\n%s", held.ID, addresses, v.ledger.service.Store(), next)
	if v.pool == nil {
		trouble = fail(ErrClaimNotFound, "Claim %s (%s) has lost its pool: %s\n"+
			"If that is the wrong store or key prefix, correct it. Otherwise restore the pool with frozen = true. %s",
			held.ID, addresses, v.ledger.service.poolNotFound(held.ID.pool).Detail, next)
	}
	return Finding{Status: StatusLost, Trouble: trouble}, err
}

// takenElsewhere looks for a holder in the other pools of the address space, to which a
// range may have moved. own is the claim's pool, or nil if that is gone.
func (s *Service) takenElsewhere(ctx context.Context, held Held, own *Pool) (*Error, error) {
	var moved []netip.Prefix
	for _, block := range held.Blocks {
		if own == nil || !own.offers(held.Kind, block) {
			moved = append(moved, block)
		}
	}
	if len(moved) == 0 {
		return nil, nil
	}
	space := held.AddressSpace
	if own != nil {
		space = own.AddressSpace
	}
	c, err := s.currentCatalog(ctx)
	if err != nil {
		return nil, err
	}
	for _, other := range c.pools {
		_, isAncestor := c.descendsFrom(own, other.Name)
		child, isDescendant := c.descendsFrom(other, held.ID.pool)
		if other.Name == held.ID.pool || other.AddressSpace != space || (isDescendant && child.Parent == held.ID) {
			continue
		}
		for _, block := range moved {
			if len(other.offered.Clip(netipx.RangeOfPrefix(block))) == 0 {
				continue
			}
			rival, err := s.holderIn(ctx, other.Name, block)
			if err != nil {
				return nil, err
			}
			// A prefix around the block may be the very one that the claim's pool hangs from.
			if rival != nil && (rival.Kind != KindPrefix || rival.Blocks[0].Bits() > block.Bits() || (own != nil && !isAncestor)) {
				return takenBy(held.Kind.Format(block), &rival.Claim), nil
			}
		}
	}
	return nil, nil
}

const remedyTaken = "Nothing was changed. Apply with -replace to take a new address, or release the other claim if it is not in use."

func takenBy(address string, rival *Claim) *Error {
	return fail(ErrTaken, "%s is now held by %s.\n%s", address, rival.Describe(), remedyTaken).heldBy(rival)
}

func handedOver(stored *Claim) *Error {
	return fail(ErrTaken, "The claim was handed over: %s is now held as %s.\n"+
		"Nothing was changed. Apply with -replace to take a new address, or remove the resource: destroying it frees nothing.",
		listed(stored.Addresses(), ", "), stored.Describe()).heldBy(stored)
}
