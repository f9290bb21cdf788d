package ipam

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/model"
	"terraform-provider-ipam/internal/occupancy"
	"terraform-provider-ipam/internal/store"
)

func (e *poolEdit) put(definition model.Definition, isNew bool) (*model.Pool, error) {
	existing, where := e.pool, e.ledger.service.Store()
	switch {
	case existing != nil && existing.UID == definition.UID && isNew:
		return existing, nil
	case existing != nil && isNew:
		return nil, model.Errorf(model.ErrPoolExists, "There is already a pool %q in %s.", definition.Name, where).At("name")
	case existing != nil && existing.UID != definition.UID:
		return nil, model.Errorf(model.ErrPoolTaken, "Pool %q in %s is not the one that this configuration made, but another of the same name. It was left alone.\n"+
			"Check the store. To manage that pool here, remove this one from the state and import it; or choose another name.", definition.Name, where)
	case existing == nil && !isNew && !definition.Frozen:
		return nil, model.Errorf(model.ErrPoolLost, "Pool %q is not in %s. An empty copy would hand out addresses that are still in use.\n"+
			"If that is the wrong store or key prefix, correct it. If the data is gone, set frozen = true and apply, "+
			"apply every state that holds claims in the pool, then unfreeze it.\n"+
			"To start again with an empty pool, apply with -replace.", definition.Name, where)
	}
	if err := cmp.Or(e.turn.relyOn(e.before), e.head.checkOpen(definition.Name)); err != nil {
		return nil, err
	}
	pool, err := e.complete(definition)
	if err != nil {
		return nil, err
	}
	if existing != nil && bytes.Equal(encode(existing.Definition), encode(pool.Definition)) {
		return existing, nil
	}
	// A pool whose keys were deleted is still counted, and may come back though others are missing.
	isCounted := existing != nil || (e.before.isShort() && (!isNew || e.headVersion != 0))
	if !isCounted || existing != nil {
		err = e.before.checkListed()
	}
	if err = cmp.Or(err, e.before.checkReadable(), e.before.CheckOverlap(pool)); err != nil {
		return nil, err
	}
	if err := cmp.Or(e.checkHeadless(), e.checkNotStranding(pool)); err != nil {
		return nil, err
	}
	return pool, e.define(pool, isCounted)
}

func (e *poolEdit) define(pool *model.Pool, isCounted bool) error {
	added := 1
	if isCounted {
		added = 0
	}
	if size := len(encode(pool.Definition)); size > model.MaxDefinitionBytes {
		return model.Errorf(model.ErrLimit, "The definition of pool %q takes %d bytes, and the limit is %d.\nSplit it into several pools.", pool.Name, size, model.MaxDefinitionBytes)
	}
	if e.before.record.Pools+added > model.MaxPools {
		return model.Errorf(model.ErrLimit, "The store has %d pools, which is the limit.\nRemove some, or use another key prefix for another address space.", model.MaxPools)
	}
	e.pool, e.redefined = pool, true
	e.edits++
	e.turn.newCatalog = e.before.edited(pool.Name, pool, added)
	return nil
}

// complete fills in what a definition takes from its parent, and records a new child there.
func (e *poolEdit) complete(d model.Definition) (*model.Pool, error) {
	space := model.DefaultAddressSpace
	switch {
	case e.pool != nil:
		if d.Parent != e.pool.Parent {
			return nil, model.Invalid("parent", "The parent of pool %q cannot change in place.", d.Name)
		}
		space, d.ParentCIDR = e.pool.AddressSpace, e.pool.ParentCIDR
	case !d.Parent.IsZero():
		prefix, err := e.adoptChild(&d)
		if err != nil {
			return nil, err
		}
		space, d.ParentCIDR = e.turn.pool.AddressSpace, prefix.Blocks[0]
	default:
		space = cmp.Or(d.AddressSpace, space)
	}
	if d.AddressSpace = cmp.Or(d.AddressSpace, space); d.AddressSpace != space {
		return nil, model.Invalid("address_space", "Pool %q must be in address space %q, not %q. A child pool takes its parent's.", d.Name, space, d.AddressSpace)
	}
	pool, err := model.NewPool(d)
	if err == nil && !d.Parent.IsZero() {
		err = pool.CheckInsideParent()
	}
	return pool, err
}

func (e *poolEdit) adoptChild(d *model.Definition) (*model.Claim, error) {
	if err := e.turn.checkUsable(); err != nil {
		return nil, err
	}
	prefix, err := e.turn.claim(d.Parent.Serial())
	switch {
	case err != nil:
		return nil, err
	case prefix == nil:
		return nil, model.Errorf(model.ErrClaimNotFound, "The parent of pool %q, claim %s, is not held.\nApply the configuration of that ipam_prefix first.", d.Name, d.Parent).At("parent")
	case prefix.Kind != model.KindPrefix:
		return nil, model.Invalid("parent", "The parent of a pool must be a prefix, and this is %s.", prefix.Describe())
	case !slices.Contains(prefix.Children, d.Name):
		prefix.Children = append(prefix.Children, d.Name)
		slices.Sort(prefix.Children)
	}
	e.turn.putClaim(prefix, prefix)
	return prefix, nil
}

// checkHeadless refuses to start an empty head over claims that have lost theirs. Those have
// lost their definition too, so a catalog that misses none spares the read.
func (e *poolEdit) checkHeadless() error {
	if e.headVersion != 0 || (e.before.version != 0 && !e.before.isShort()) {
		return nil
	}
	entries, err := e.fetch(store.Query{Trees: []string{e.ledger.keys.claims()}})
	if len(entries) > 0 && !e.reads.moved {
		return damaged(e.ledger.keys.head(), errors.New("it is missing, though the pool has claims"), remedyRepair)
	}
	return err
}

// checkNotStranding refuses to leave a held address outside the pool. A nil pool offers nothing.
func (e *poolEdit) checkNotStranding(pool *model.Pool) error {
	const named = 5
	offer, action := &model.Pool{}, "Destroying"
	if pool != nil {
		offer, action = pool, "This change to"
	}
	var stranded []occupancy.Run
	for _, outside := range (addrs.Set{addrs.IPv4.Space(), addrs.IPv6.Space()}).Minus(offer.Singles()) {
		err := e.taken.Held(outside, func(run occupancy.Run) bool {
			isNamed := slices.ContainsFunc(stranded, func(r occupancy.Run) bool { return r.Holder == run.Holder })
			if !isNamed && (!run.IsPrefix || !offer.Offered().Covers(run.Range)) {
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
		holder, err := e.holder(run)
		if err != nil {
			return err
		}
		holders += fmt.Sprintf("  %s: %s\n", formatRun(run.Range, run.IsPrefix), holder.Describe())
	}
	if len(stranded) > named {
		holders += "  and more\n"
	}
	return model.Errorf(model.ErrStranded, "%s pool %q would strand addresses that are held:\n%sDestroy or release those claims first; `ipam list --pool %s` shows them all.",
		action, e.ledger.name, holders, e.ledger.name)
}

func formatRun(r netipx.IPRange, isPrefix bool) string {
	return addrs.Entry{Range: r, IsCIDR: isPrefix}.String()
}

func (e *poolEdit) remove(uid string) error {
	name := e.ledger.name
	isGone := e.pool == nil && e.headVersion == 0
	if (e.pool != nil && e.pool.UID != uid) || (isGone && e.turn.retried) {
		return nil
	}
	if err := e.turn.relyOn(e.before); err != nil {
		return err
	}
	if isGone && !e.before.isShort() {
		return nil
	}
	if err := cmp.Or(e.head.checkOpen(name), e.checkNotStranding(nil)); err != nil {
		return err
	}
	if e.pool != nil && !e.pool.Parent.IsZero() {
		prefix, err := e.turn.claim(e.pool.Parent.Serial())
		if err != nil {
			return err
		}
		if prefix != nil {
			prefix.Children = slices.DeleteFunc(prefix.Children, func(child string) bool { return child == name })
			e.turn.putClaim(prefix, prefix)
		}
	}
	// Without a head there is nothing to remove but the count: any claims left are for `ipam check`.
	e.removed = !isGone
	e.edits++
	e.turn.newCatalog = e.before.edited(name, nil, -1)
	return nil
}
