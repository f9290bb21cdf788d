package ipam

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"sort"
	"time"

	"go4.org/netipx"

	"terraform-provider-ipam/internal/addrs"
	"terraform-provider-ipam/internal/inputs"
	"terraform-provider-ipam/internal/model"
)

// claimName is what the command and a take-over find a claim by.
type claimName struct {
	owner, name string
	kind        model.Kind
}

func nameOf(c *model.Claim) claimName { return claimName{c.Owner, c.Name, c.Kind} }

// sheetRow is an adoptee of one line and one block, until it is joined with others of its name.
type sheetRow struct {
	model.Adoptee
	pool *model.Pool
}

func (r *sheetRow) block() netip.Prefix { return r.Blocks[0] }
func (r *sheetRow) name() claimName     { return claimName{r.Owner, r.Name, r.Kind} }
func (r *sheetRow) text() string        { return r.Kind.Format(r.block()) }
func (r *sheetRow) isNew() bool         { return r.Status == model.AdoptionNew }

// settle keeps the first reason that a row is given.
func (r *sheetRow) settle(status model.AdoptionStatus, format string, args ...any) {
	if r.isNew() {
		r.Status, r.Reason = status, fmt.Sprintf(format, args...)
	}
}

// adoptionPlan sorts a sheet's rows by pool, and compares them with each other and with the store.
type adoptionPlan struct {
	AdoptOptions
	// rows are in the order of their lines.
	rows []*sheetRow
	// byPool has the rows that could be claimed. They are in address order, and disjoint.
	byPool map[string][]*sheetRow
	byName map[claimName][]*sheetRow
}

func newAdoptionPlan(catalog *model.Catalog, sheet []inputs.Row, o AdoptOptions) *adoptionPlan {
	p := &adoptionPlan{AdoptOptions: o, byPool: map[string][]*sheetRow{}, byName: map[claimName][]*sheetRow{}}
	var byAddress []*sheetRow
	for _, read := range sheet {
		row := &sheetRow{Adoptee: model.Adoptee{Lines: []int{read.Line}, Status: model.AdoptionNew}}
		if p.rows = append(p.rows, row); read.Err != nil {
			row.settle(model.AdoptionConflict, "%s", model.DetailOf(read.Err))
			continue
		}
		row.Owner, row.Name, row.Kind, row.Blocks = cmp.Or(read.Owner, o.Owner), read.Name, read.Kind, []netip.Prefix{read.Block}
		byAddress = append(byAddress, row)
	}
	slices.SortFunc(byAddress, func(a, b *sheetRow) int {
		return cmp.Or(a.block().Addr().Compare(b.block().Addr()), a.block().Bits()-b.block().Bits(), a.Lines[0]-b.Lines[0])
	})
	p.findPools(catalog, byAddress)
	for _, row := range byAddress {
		if p.checkPlace(row); row.isNew() {
			p.addToPool(row)
		}
	}
	for _, row := range p.rows {
		if row.isNew() && row.Name != "" {
			p.addToName(row)
		}
	}
	return p
}

// findPools gives each row its innermost pool.
func (p *adoptionPlan) findPools(catalog *model.Catalog, byAddress []*sheetRow) {
	for _, pool := range catalog.ParentsFirst() {
		if p.AddressSpace != "" && pool.AddressSpace != p.AddressSpace {
			continue
		}
		for _, r := range networksOf(pool) {
			at := sort.Search(len(byAddress), func(i int) bool { return !byAddress[i].block().Addr().Less(r.From()) })
			for ; at < len(byAddress) && r.Contains(byAddress[at].block().Addr()); at++ {
				byAddress[at].consider(catalog, pool)
			}
		}
	}
}

// networksOf returns the addresses that a pool knows of, whether it hands them out or not.
func networksOf(pool *model.Pool) addrs.Set {
	known := addrs.NewSet(slices.Concat(pool.Ranges.Set(), model.SubnetRanges(pool.Subnets).Set())...)
	if pool.Parent.IsZero() {
		return known
	}
	return known.Clip(netipx.RangeOfPrefix(pool.ParentCIDR))
}

// consider is given parents before their children.
func (r *sheetRow) consider(catalog *model.Catalog, pool *model.Pool) {
	if r.pool == nil {
		r.pool = pool
		return
	}
	_, isInner := catalog.DescendsFrom(pool, r.pool.Name)
	switch {
	case !pool.Parent.IsZero() && r.block().Bits() <= pool.ParentCIDR.Bits() && r.Kind == model.KindPrefix:
		// That is the parent's to hold.
	case isInner:
		r.pool = pool
	case !pool.Offers(r.Kind, r.block()):
	case pool.AddressSpace != r.pool.AddressSpace && r.pool.Offers(r.Kind, r.block()):
		r.settle(model.AdoptionConflict, "%s lies in pool %q of address space %q, and in pool %q of %q. Say which address space is meant.",
			r.text(), r.pool.Name, r.pool.AddressSpace, pool.Name, pool.AddressSpace)
	default:
		r.pool = pool
	}
}

// checkPlace settles a row that its pool cannot hold, or that lacks an owner.
func (p *adoptionPlan) checkPlace(row *sheetRow) {
	if row.pool == nil {
		row.Kind = cmp.Or(row.Kind, model.KindNode)
		if p.SkipUnpooled {
			row.settle(model.AdoptionSkipped, "%s lies in no pool.", row.text())
		}
		row.settle(model.AdoptionConflict, "%s lies in no pool. Define its pool first, or skip unpooled addresses.", row.text())
		return
	}
	row.Pool, row.Kind = row.pool.Name, cmp.Or(row.Kind, likeliestKind(row.pool))
	switch isOffered := row.pool.Offers(row.Kind, row.block()); {
	case !isOffered && row.Kind == model.KindPrefix:
		// The pool may yet hand out a part of it.
		row.settle(model.AdoptionConflict, "Pool %q cannot hold all of %s: it %s.", row.Pool, row.text(), row.pool.WhyNotOffered(row.block()))
	case !isOffered:
		row.settle(model.AdoptionSkipped, "Pool %q never hands out %s: it %s.", row.Pool, row.text(), row.pool.WhyNotOffered(row.block()))
	case row.Owner == "":
		row.settle(model.AdoptionConflict, "%s has no owner. Fill it in, or give a default owner.", row.text())
	}
}

// likeliestKind is that of an address whose row names none.
func likeliestKind(pool *model.Pool) model.Kind {
	for _, kind := range []model.Kind{model.KindNode, model.KindVIP, model.KindVIPSet} {
		if slices.Contains(pool.Roles, kind) {
			return kind
		}
	}
	return model.KindNode
}

// addToPool is given the rows in address order.
func (p *adoptionPlan) addToPool(row *sheetRow) {
	rows := p.byPool[row.Pool]
	if len(rows) == 0 || !rows[len(rows)-1].block().Overlaps(row.block()) {
		p.byPool[row.Pool] = append(rows, row)
		return
	}
	switch earlier := rows[len(rows)-1]; {
	case earlier.block() != row.block():
		row.settle(model.AdoptionConflict, "%s lies in the prefix %s of line %d. Keep one of them.", row.text(), earlier.text(), earlier.Lines[0])
	case earlier.name() != row.name():
		row.settle(model.AdoptionConflict, "%s is also on line %d, with another name, owner or kind. Keep one of them.", row.text(), earlier.Lines[0])
	default:
		row.settle(model.AdoptionSkipped, "It repeats line %d.", earlier.Lines[0])
	}
}

// addToName is given the rows in the order of their lines.
func (p *adoptionPlan) addToName(row *sheetRow) {
	why := whyNotJoined(p.byName[row.name()], row)
	if why != "" && p.RenameDuplicates {
		row.Name += "@" + row.text()
		if why = whyNotJoined(p.byName[row.name()], row); len(row.Name) > model.MaxTextBytes {
			row.settle(model.AdoptionConflict, "The name %q is too long. Rename it.", row.Name)
		}
	}
	if why != "" {
		row.settle(model.AdoptionConflict, "%q is also on line %d, and %s. Rename one of them, or have duplicates renamed.", row.Name, p.byName[row.name()][0].Lines[0], why)
	}
	if row.isNew() {
		p.byName[row.name()] = append(p.byName[row.name()], row)
	}
}

// whyNotJoined says why a row cannot share a claim with the earlier ones of its name, or is empty.
func whyNotJoined(earlier []*sheetRow, row *sheetRow) string {
	if len(earlier) == 0 {
		return ""
	}
	switch isSameFamily := earlier[0].block().Addr().Is4() == row.block().Addr().Is4(); {
	case earlier[0].Pool != row.Pool:
		return fmt.Sprintf("one claim cannot lie in the pools %q and %q", earlier[0].Pool, row.Pool)
	case row.Kind == model.KindPrefix:
		return "a claim holds one prefix"
	case row.Kind == model.KindVIPSet && (!isSameFamily || len(earlier) == model.MaxEntries):
		return fmt.Sprintf("a set holds up to %d addresses of one family", model.MaxEntries)
	case row.Kind != model.KindVIPSet && (isSameFamily || len(earlier) > 1):
		return fmt.Sprintf("a %s holds one address of each family", row.Kind)
	}
	return ""
}

// overlapping returns the rows that have a part of a block.
func (p *adoptionPlan) overlapping(pool string, block netip.Prefix) []*sheetRow {
	rows, r := p.byPool[pool], netipx.RangeOfPrefix(block)
	rows = rows[sort.Search(len(rows), func(i int) bool { return !netipx.PrefixLastIP(rows[i].block()).Less(r.From()) }):]
	return rows[:sort.Search(len(rows), func(i int) bool { return r.To().Less(rows[i].block().Addr()) })]
}

// concerns reports whether a stored claim has an address or a name of the sheet.
func (p *adoptionPlan) concerns(c *model.Claim) bool {
	return p.byName[nameOf(c)] != nil ||
		slices.ContainsFunc(c.Nodes, func(node string) bool { return p.byName[claimName{c.Owner, node, model.KindNode}] != nil }) ||
		slices.ContainsFunc(c.AllBlocks(), func(block netip.Prefix) bool { return len(p.overlapping(c.ID.Pool(), block)) > 0 })
}

// compareWith settles the rows whose address or name is taken. A lapsed claim goes with the next write.
func (p *adoptionPlan) compareWith(claims []model.Claim, now time.Time) {
	claims = slices.DeleteFunc(claims, func(c model.Claim) bool { return c.HasLapsed(now) })
	for i := range claims {
		for _, block := range claims[i].AllBlocks() {
			holder := claims[i].MemberAt(block)
			for _, row := range p.overlapping(holder.ID.Pool(), block) {
				if row.IsRecordedBy(holder, row.block()) {
					row.settle(model.AdoptionRecorded, "")
				} else {
					row.settle(model.AdoptionConflict, "%s is held by %s.", row.text(), holder.Describe())
				}
			}
		}
	}
	for _, holder := range model.Flatten(claims) {
		for _, row := range p.byName[nameOf(&holder)] {
			if row.isNew() && (!holder.IsRetained() || holder.IsFoundByName()) {
				row.settle(model.AdoptionConflict, "The name belongs to %s, which holds %s and not %s. Rename the row, or release that claim.",
					holder.Describe(), model.JoinFew(holder.Addresses(), ", "), row.text())
			}
		}
	}
}

// join makes one adoptee of the rows that share a name and a fate, with IPv4 first.
func (p *adoptionPlan) join() (adoption model.Adoption) {
	for _, row := range p.rows {
		if (row.isNew() || row.Status == model.AdoptionRecorded) && row.Name != "" {
			if first := p.byName[row.name()][0]; first != row && first.Status == row.Status {
				first.Lines, first.Blocks = slices.Compact(append(first.Lines, row.Lines...)), append(first.Blocks, row.block())
				continue
			}
		}
		adoption = append(adoption, &row.Adoptee)
	}
	for _, a := range adoption {
		slices.SortFunc(a.Blocks, netipx.ComparePrefix)
	}
	return adoption
}
